include: [phone.yaml]

templates:
  - <<: &shop
      scenario: shopping
      needs: [Shop]
      params: {color: color, thing: thing}
      extras: &others {color2: color, price: number, price2: number, price3: number, price4: number}
      setup: &stock
        - content insert --uri content://com.example.shop/products --bind 'name:s:{color} {thing}' --bind price:i:{price}
        - content insert --uri content://com.example.shop/products --bind 'name:s:{color} {thing} set' --bind price:i:{price2}
        - content insert --uri content://com.example.shop/products --bind 'name:s:mini {color} {thing}' --bind price:i:{price3}
        - content insert --uri content://com.example.shop/products --bind 'name:s:{color2} {thing}' --bind price:i:{price4}
    id: shop.add_to_cart
    instruction: ["Add the {color} {thing} to my cart", "Put the {color} {thing} in my shopping cart"]
    checks: [{probe: cart, matches: "name={color} {thing}, quantity=1$"}]
    milestones: [{screen: Add to cart}]
    may_change: {cart: "^_id=1, name={color} {thing},"}
    solution: [open_app: Shop, tap: Search, type: "{color} {thing}", tap: "{color} {thing}", tap: Add to cart]

  - <<: *shop
    id: shop.price
    instruction: ["What is the price of the {color} {thing}?", "How much is the {color} {thing} in the shop?"]
    checks: [{answer: "{price}", type: number}]
    solution: [open_app: Shop, tap: Search, type: "{color} {thing}", tap: "{color} {thing}", answer: "{price}"]

  - id: shop.address
    scenario: shopping
    needs: [Shop]
    instruction: "Change my shop address to {number} {street} Street"
    params: {number: number, street: last}
    checks: [{probe: secure, matches: "^shop_address={number} {street} Street$"}]
    milestones: [{screen: Change address}]
    may_change: {secure: ^shop_address=}
    solution: [open_app: Shop, tap: Account, tap: Address, tap: New address, type: "{number} {street} Street", tap: Save]
