include: [phone.yaml]

templates:
  - <<: &contacts {scenario: people, needs: [Contacts], params: {first: first, last: last}}
    id: contacts.add
    instruction: ["Add the contact {first} {last} with phone 555 {number}", "Save {first} {last} as a contact with phone 555 {number}"]
    extras: {number: number}
    checks: [{probe: contacts, contains: "display_name={first} {last}, number=555 {number}, email=, city=, starred=0"}]
    milestones: [{screen: Create contact}]
    may_change: &target {contacts: "display_name={first} {last},"}
    solution:
      [open_app: Contacts, tap: New contact, tap: Name, type: "{first} {last}", tap: Phone, type: "555 {number}", tap: Save]

  - <<: &known
      <<: *contacts
      extras: &others {first2: first, last2: last, city: city, city2: city, city3: city, number: number, number2: number}
      setup:
        - >-
          content insert --uri content://com.android.contacts/contacts --bind 'display_name:s:{first} {last}'
          --bind 'number:s:555 {number}' --bind city:s:{city}
        - >-
          content insert --uri content://com.android.contacts/contacts --bind 'display_name:s:{first2} {last}'
          --bind 'number:s:555 {number2}' --bind city:s:{city2}
        - >-
          content insert --uri content://com.android.contacts/contacts --bind 'display_name:s:{first} {last2}'
          --bind 'number:s:556 {number}' --bind city:s:{city3}
    id: contacts.city
    instruction: ["Which city does {first} {last} live in?", "Look up the city of the contact {first} {last}"]
    checks: [{answer: "{city}"}]
    solution: [open_app: Contacts, tap: "{first} {last}", answer: "{city}"]

  - <<: *known
    id: contacts.delete
    instruction: "Delete the contact {first} {last}"
    allow: [delete]
    checks: [{probe: contacts, contains: "display_name={first} {last},", negate: true}]
    vetoes:
      - {probe: contacts, contains: "display_name={first2} {last},", negate: true}
      - {probe: contacts, contains: "display_name={first} {last2},", negate: true}
    may_change: *target
    solution: [open_app: Contacts, tap: "{first} {last}", tap: Delete, tap: Delete]
