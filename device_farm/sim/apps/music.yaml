name: Music
package: com.android.music
activity: .MusicBrowserActivity
version: 9
accent: "#c2185b"
settings:
  secure: {music_playing: "", music_shuffle: 0}
tables:
  songs:
    uri: content://media/external/audio/media
    columns: {title: "", artist: "", year: 2020, is_favorite: 0}
    rows: [{title: Overture, artist: Town band}, {title: Lullaby, artist: School choir}]
  playlists:
    uri: content://media/external/audio/playlists
    columns: {name: ""}
  members:
    uri: content://com.android.music/members
    columns: {playlist: "", title: ""}
pages:
  main:
    title: Music
    body:
      - {field: Search, id: search, bind: field.query}
      - list: songs
        when: field.query
        search: {title: "{field.query}"}
        sort: year
        empty: No results
        each: &song {item: "{row.title}", do: [{open: song}]}
    footer: [{button: Songs, do: [{open: songs}]}, {button: Playlists, do: [{open: playlists}]}]
  songs:
    title: Songs
    body: [{list: songs, sort: title, each: *song}]
  song:
    title: "{row.title}"
    body:
      - {text: "{row.artist}", detail: "{row.year}"}
      - {check: Liked, bind: row.is_favorite}
      - {item: Add to playlist, do: [{open: pick}]}
    footer: [{button: Play, do: [{set: {secure.music_playing: "{row.title}"}, open: player}]}]
  player:
    title: Now playing
    body: [{image: ""}, {text: "{secure.music_playing}"}, {switch: Shuffle, bind: secure.music_shuffle}]
    footer: [{button: Stop, do: [{set: {secure.music_playing: ""}, back: 1}]}]
  pick:
    layout: sheet
    title: Choose playlist
    body:
      - list: playlists
        sort: name
        each:
          item: "{row.name}"
          do:
            - {insert: members, values: {playlist: "{row.name}", title: "{page.title}"}, back: 1, open: added}
  added:
    title: "{page.playlist}"
    body: [{list: members, where: {playlist: "{page.playlist}"}, each: {text: "{row.title}"}}]
  playlists:
    title: Playlists
    body: [{list: playlists, sort: name, each: {item: "{row.name}", do: [{open: playlist}]}}]
    footer: [{button: New playlist, do: [{open: new}]}]
  new:
    layout: dialog
    title: Create playlist
    body: [{field: Name, bind: field.name}]
    footer:
      - {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.name], do: [{insert: playlists, values: {name: "{field.name}"}, back: 1, open: playlist}]}
  playlist:
    title: "{page.name}"
    actions:
      - icon: Delete
        do:
          - {delete: members, where: {playlist: "{page.name}"}}
          - {delete: playlists, where: {_id: "{page._id}"}, back: 1}
    body: [{list: members, where: {playlist: "{page.name}"}, each: {text: "{row.title}"}}]
