name: Notes
package: com.example.notes
activity: .MainActivity
version: 12
accent: "#b26a00"
tables:
  notes:
    uri: content://com.example.notes/notes
    columns: {title: "", body: "", folder: Inbox, pinned: 0}
    rows: [{title: Groceries, body: Rice and beans}]
pages:
  main:
    title: Notes
    body:
      - {field: Search, id: search, bind: field.query}
      - list: notes
        search: {title: "{field.query}"}
        sort: title
        empty: No results
        when: count.notes
        each: {item: "{row.title}", do: [{open: note}]}
    footer: [{button: New note, do: [{open: new}]}]
  new:
    title: Create note
    body: [{field: Title, id: note_title, bind: field.title}, {field: Text, id: note_text, bind: field.body}]
    footer:
      - button: Save
        needs: [field.title]
        do: [{insert: notes, values: {title: "{field.title}", body: "{field.body}"}, back: 1, open: note}]
  note:
    title: "{row.title}"
    actions: [{icon: Delete, do: [{open: delete}]}]
    body:
      - {text: "{row.body}", when: row.body}
      - {item: Folder, detail: "{row.folder}", do: [{open: folder}]}
      - {item: Rename, do: [{open: rename}]}
      - {switch: Pinned, bind: row.pinned}
  folder:
    layout: sheet
    title: Move to
    body:
      - {<<: &folder {bind: row.folder, do: [{back: 1}]}, radio: Inbox}
      - {<<: *folder, radio: Work}
      - {<<: *folder, radio: Family}
      - {<<: *folder, radio: Travel}
      - {<<: *folder, radio: Ideas}
  rename:
    layout: dialog
    title: Rename note
    body: [{field: New title, bind: field.value}]
    footer:
      - &cancel {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {row.title: "{field.value}"}, back: 1}]}
  delete:
    layout: dialog
    title: Delete note?
    footer: [*cancel, {button: Delete, do: [{delete: notes, where: {_id: "{row._id}"}, back: 2}]}]
