name: Messages
package: com.android.messaging
activity: .ui.conversationlist.ConversationListActivity
version: 3
accent: "#00897b"
tables:
  sms:
    uri: content://sms
    columns: {address: "", body: "", type: 1}  # 1 is received and 2 is sent.
    rows: [{address: Front desk, body: Your parcel is here}]
pages:
  main:
    title: Messages
    body:
      - {list: sms, distinct: address, sort: address, each: {item: "{row.address}", do: [{open: thread}]}}
    footer: [{button: Start chat, do: [{open: new}]}]
  new:
    title: New chat
    body:
      - {field: To, id: recipient, bind: field.to}
      - {field: Message, id: compose, bind: field.body}
    footer:
      - button: Send
        needs: [field.to, field.body]
        do: [{insert: sms, values: {address: "{field.to}", body: "{field.body}", type: 2}, back: 1, open: thread}]
  thread:
    title: "{page.address}"
    actions: [{icon: More options, do: [{open: options}]}]
    body:
      - {list: sms, where: {address: "{page.address}"}, each: {item: "{row.body}", hold: [{open: forward}]}}
    footer:
      - {field: Message, id: compose, bind: field.body}
      - button: Send
        needs: [field.body]
        do: [{insert: sms, values: {address: "{page.address}", body: "{field.body}", type: 2}, set: {field.body: ""}}]
  forward:
    layout: dialog
    title: Forward message
    body: [{text: "{row.body}"}, {field: To, id: recipient, bind: field.to}]
    footer:
      - &cancel {button: Cancel, do: [{back: 1}]}
      - button: Send
        needs: [field.to]
        do: [{insert: sms, values: {address: "{field.to}", body: "{row.body}", type: 2}, back: 2, open: thread}]
  options:
    layout: sheet
    body: [{item: Delete, do: [{back: 1, open: delete}]}]
  delete:
    layout: dialog
    title: Delete conversation?
    footer: [*cancel, {button: Delete, do: [{delete: sms, where: {address: "{page.address}"}, back: 2}]}]
