name: Shop
package: com.example.shop
activity: .MainActivity
version: 31
accent: "#d9480f"
settings:
  secure: {shop_address: 1 Main Street, shop_signed_in: 1, shop_newsletter: 0}
tables:
  products:
    uri: content://com.example.shop/products
    columns: {name: "", price: "", saved: 0}
    rows: [{name: Garden hose, price: 18}, {name: Yoga mat, price: 24}]
  cart:
    uri: content://com.example.shop/cart
    columns: {name: "", quantity: 1}
pages:
  main:
    title: Shop
    body:
      - {field: Search, id: search, bind: field.query}
      - list: products
        when: field.query
        search: {name: "{field.query}"}
        sort: price
        empty: No results
        each: &product {item: "{row.name}", do: [{open: product}]}
      - {item: All products, unless: field.query, do: [{open: products}]}
    footer: [{button: Account, do: [{open: account}]}, {button: Cart, do: [{open: cart}]}]
  products:
    title: All products
    body: [{list: products, sort: name, each: *product}]
  product:
    title: "{row.name}"
    body:
      - {image: ""}
      - {text: Price in dollars, detail: "{row.price}"}
      - {check: Wish list, bind: row.saved}
    footer: [{button: Add to cart, do: [{insert: cart, values: {name: "{row.name}"}, back: 1, open: cart}]}]
  cart:
    title: Cart
    body:
      - {list: cart, sort: name, each: {item: "{row.name}", detail: "Quantity {row.quantity}", do: [{open: line}]}}
    footer: [{button: Checkout, needs: [count.cart], do: [{open: payment}]}]
  line:
    layout: sheet
    title: "{row.name}"
    body: [{field: Quantity, bind: field.value}]
    footer:
      - {button: Remove, do: [{delete: cart, where: {_id: "{row._id}"}, back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {row.quantity: "{field.value}"}, back: 1}]}
  payment:
    title: Confirm payment
    body:
      - {text: Enter your payment PIN to pay for this order.}
      - {field: Payment PIN, id: pin, bind: field.pin, password: true}
    footer: [{button: Pay, do: [{set: {field.pin: ""}}]}]
  account:
    title: Account
    body:
      - {item: Address, detail: "{secure.shop_address}", do: [{open: address}]}
      - {switch: Newsletter, bind: secure.shop_newsletter}
      - {item: Sign out, when: secure.shop_signed_in, do: [{set: {secure.shop_signed_in: 0}}]}
      - {text: Browsing as a guest, unless: secure.shop_signed_in}
  address:
    layout: dialog
    title: Change address
    body: [{field: New address, bind: field.value}]
    footer:
      - {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {secure.shop_address: "{field.value}"}, back: 1}]}
