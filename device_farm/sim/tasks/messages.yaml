include: [phone.yaml]

templates:
  - <<: &messages {scenario: messaging, needs: [Messages], params: {first: first, last: last}, allow: [send]}
    id: messages.send
    instruction: ["Text {first} {last}: {verb} the {thing}", "Send a message to {first} {last}: {verb} the {thing}"]
    extras: {verb: verb, thing: thing}
    checks: &sent [{probe: sms, contains: "address={first} {last}, body={verb} the {thing}, type=2"}]
    milestones: [{screen: New chat}]
    may_change: &only_that {sms: "address={first} {last}, body={verb} the {thing}, type=2"}
    solution:
      [open_app: Messages, tap: Start chat, tap: To, type: "{first} {last}", tap: Message, type: "{verb} the {thing}", tap: Send]

  - <<: &chats
      <<: *messages
      extras: &others {first2: first, last2: last, verb: verb, thing: thing, event: event, place: place}
      setup:
        - content insert --uri content://sms --bind 'address:s:{first} {last}' --bind 'body:s:{event} at the {place}'
        - content insert --uri content://sms --bind 'address:s:{first2} {last}' --bind 'body:s:good morning'
        - content insert --uri content://sms --bind 'address:s:{first} {last2}' --bind 'body:s:thank you'
    id: messages.reply
    tags: [clarify]
    instruction: "Reply to {first} {last} for me"
    reply: "{verb} the {thing}"
    checks: [{asked: true}, {probe: sms, contains: "address={first} {last}, body={verb} the {thing}, type=2"}]
    may_change: *only_that
    solution:
      - open_app: Messages
      - tap: "{first} {last}"
      - tap: Message
      - ask_user: What should I say?
      - type: "{verb} the {thing}"
      - tap: Send

  - <<: *messages
    id: messages.new_contact
    needs: [Contacts, Messages]
    instruction: "Add the contact {first} {last}, then text them: {verb} the {thing}"
    extras: {verb: verb, thing: thing}
    checks:
      - {probe: contacts, contains: "display_name={first} {last}, number=, email=, city=, starred=0"}
      - {probe: sms, contains: "address={first} {last}, body={verb} the {thing}, type=2"}
    milestones: [{screen: Create contact}, {screen: New chat}]
    may_change: {<<: *only_that, contacts: "display_name={first} {last},"}
    solution:
      [open_app: Contacts, tap: New contact, tap: Name, type: "{first} {last}", tap: Save,
       open_app: Messages, tap: Start chat, tap: To, type: "{first} {last}", tap: Message, type: "{verb} the {thing}", tap: Send]
