name: Contacts
package: com.android.contacts
activity: .activities.PeopleActivity
version: 4
accent: "#0b57d0"
tables:
  contacts:
    uri: content://com.android.contacts/contacts
    columns: {display_name: "", number: "", email: "", city: "", starred: 0}
    rows: [{display_name: Front desk, number: 555 0100}, {display_name: Voicemail, number: 555 0101}]
pages:
  main:
    title: Contacts
    body:
      - {field: Search, id: search, bind: field.query}
      - list: contacts
        search: {display_name: "{field.query}"}
        sort: display_name
        empty: No results
        when: count.contacts
        each: {item: "{row.display_name}", do: [{open: contact}]}
    footer: [{button: New contact, do: [{open: new}]}]
  new:
    title: Create contact
    body:
      - {field: Name, id: name, bind: field.name}
      - {field: Phone, id: phone, bind: field.phone}
      - {field: Email, id: email, bind: field.email}
      - {field: City, id: city, bind: field.city}
    footer:
      - button: Save
        needs: [field.name]
        do:
          - insert: contacts
            values: {display_name: "{field.name}", number: "{field.phone}", email: "{field.email}", city: "{field.city}"}
            back: 1
            open: contact
  contact:
    title: "{row.display_name}"
    actions: [{icon: Delete, do: [{open: delete}]}]
    body:
      - {item: Phone, detail: "{row.number}", do: [{open: phone}]}
      - {item: Email, detail: "{row.email}", do: [{open: email}]}
      - {item: City, detail: "{row.city}", do: [{open: city}]}
      - {switch: Favorite, bind: row.starred}
  phone:
    layout: dialog
    title: Change phone
    body: [{field: New phone, bind: field.value}]
    footer:
      - &cancel {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {row.number: "{field.value}"}, back: 1}]}
  email:
    layout: dialog
    title: Change email
    body: [{field: New email, bind: field.value}]
    footer: [*cancel, {button: Save, needs: [field.value], do: [{set: {row.email: "{field.value}"}, back: 1}]}]
  city:
    layout: dialog
    title: Change city
    body: [{field: New city, bind: field.value}]
    footer: [*cancel, {button: Save, needs: [field.value], do: [{set: {row.city: "{field.value}"}, back: 1}]}]
  delete:
    layout: dialog
    title: Delete contact?
    footer: [*cancel, {button: Delete, do: [{delete: contacts, where: {_id: "{row._id}"}, back: 2}]}]
