include: [phone.yaml]

templates:
  - <<: &music
      scenario: media
      needs: [Music]
      params: {adjective: adjective, noun: noun}
      extras: &others
        {first: first, last: last, year: &years {range: [2001, 2024]}, year2: *years, year3: *years}
      setup:
        - &song >-
          content insert --uri content://media/external/audio/media --bind 'title:s:{adjective} {noun}'
          --bind 'artist:s:{first} {last}' --bind year:i:{year}
        - &live >-
          content insert --uri content://media/external/audio/media --bind 'title:s:{adjective} {noun} live'
          --bind 'artist:s:Town band' --bind year:i:{year2}
        - &remix >-
          content insert --uri content://media/external/audio/media --bind 'title:s:{adjective} {noun} remix'
          --bind 'artist:s:Town band' --bind year:i:{year3}
    id: music.play
    instruction: ["Play the song {adjective} {noun}", "Play {adjective} {noun} in Music"]
    checks: [{probe: secure, matches: "^music_playing={adjective} {noun}$"}]
    milestones: [{screen: Play}]
    may_change: {secure: ^music_playing=}
    solution: [open_app: Music, tap: Search, type: "{adjective} {noun}", tap: "{adjective} {noun}", tap: Play]

  - <<: *music
    id: music.new_playlist
    instruction: ["Create a playlist named {adjective} {noun}", "Make a new playlist called {adjective} {noun}"]
    extras: {}
    setup: []
    checks: [{probe: playlists, matches: "name={adjective} {noun}$"}]
    milestones: [{screen: Create playlist}]
    may_change: {playlists: "^_id=1, name={adjective} {noun}$"}
    solution: [open_app: Music, tap: Playlists, tap: New playlist, tap: Name, type: "{adjective} {noun}", tap: Save]

  - <<: &listed
      <<: *music
      extras: {<<: *others, list: label, list2: label, list3: label}
      setup:
        - *song
        - *live
        - *remix
        - content insert --uri content://media/external/audio/playlists --bind name:s:{list}
        - content insert --uri content://media/external/audio/playlists --bind name:s:{list2}
        - content insert --uri content://media/external/audio/playlists --bind name:s:{list3}
    id: music.add_to_playlist
    instruction: "Add the song {adjective} {noun} to the playlist {list}"
    checks: [{probe: members, matches: "playlist={list}, title={adjective} {noun}$"}]
    milestones: [{screen: Choose playlist}]
    may_change: {members: "^_id=1, playlist={list}, title={adjective} {noun}$"}
    solution:
      [open_app: Music, tap: Search, type: "{adjective} {noun}", tap: "{adjective} {noun}", tap: Add to playlist, tap: "{list}"]
