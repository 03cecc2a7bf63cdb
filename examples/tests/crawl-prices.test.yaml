workflow: crawl-prices
mocks:
  - { step: quote, body: { price: 2 } }
tests:
  - name: gives each row its price
    inputs: &rows { shop: "https://shop.example.com", rows: [{ sku: kettle }, { sku: pan }] }
    mocks: [{ step: quote, item: pan, body: { price: 5 } }]
    expect:
      output: [{ sku: kettle, price: 2 }, { sku: pan, price: 5 }]

  - name: prices the other rows before it fails for one
    inputs: *rows
    mocks: [{ step: quote, item: kettle, status: 500 }]
    expect:
      error: { code: items_failed }
      items:
        - { key: kettle, state: dead, stage: quote, attempts: 2 }
        - { key: pan, state: completed }
