description: Takes an order, waits for its payment and for the time to ship, and ships it
pinBuild: true

args:
  customer: { type: string, required: true, description: An email address, pattern: "@" }
  lines:
    type: array
    required: true
    minItems: 1
    maxItems: 1000
    items:
      type: object
      required: [sku, cents]
      additionalProperties: false
      properties:
        sku: { type: string }
        cents: { type: integer, minimum: 0, maximum: 100000000, description: The price of one }
        quantity: { type: integer, minimum: 1, maximum: 1000, default: 1 }
  coolingOff: { type: string, default: 1h, description: How long the customer may change their mind }

signals:
  paid:
    description: The payment has arrived
    type: object
    required: [reference]
    properties:
      reference: { type: string }

output:
  type: object
  required: [parcel, cents, payment]
  properties:
    parcel: { type: string, description: The label on the parcel }
    cents: { type: integer, minimum: 0, maximum: 100000000000000 }
    payment: { type: string }

steps:
  price:
    call: shop.total
    args: { lines: "${args.lines}" }
    result: cents
  coolOff:
    call: sys.sleep
    args: { seconds: "${args.coolingOff}" }
  payment:
    call: signal.wait
    args: { name: paid }
    result: paid
  ship:
    call: shop.ship
    args: { customer: "${args.customer}" }
    result: parcel
  done:
    return: { parcel: "${parcel}", cents: "${cents}", payment: "${paid.reference}" }
