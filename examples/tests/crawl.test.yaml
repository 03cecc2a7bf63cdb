workflow: crawl
mocks:
  - { step: fetch, item: page-0, body: { sku: kettle } }
  - { step: fetch, item: page-1, body: { sku: pan } }
  - { step: quote, workflow: crawl-prices, body: { price: 2 } }
  - { step: load, status: 204 }
tests:
  - name: retries a page that fails once, and loads every row
    inputs: &shop { shop: "https://shop.example.com", pages: 3 }
    mocks:
      - { step: fetch, item: page-2, sequence: [{ status: 503 }, { body: { sku: spade } }] }
    expect:
      output: { pages: 3, loaded: 3 }
      calls:
        - { step: fetch, count: 4 }
        - step: load
          args: { body: [{ sku: kettle, price: 2 }, { sku: pan, price: 2 }, { sku: spade, price: 2 }] }
          count: 1

  - name: goes on without a page that stays down, and leaves it for a replay
    inputs: *shop
    mocks: [{ step: fetch, item: page-2, status: 500 }]
    expect:
      output: { pages: 3, loaded: 2 }
      calls:
        - { step: load, args: { body: [{ sku: kettle, price: 2 }, { sku: pan, price: 2 }] }, count: 1 }
      items:
        - { key: page-2, state: dead, stage: fetch, attempts: 2, error: { status: 500 } }
        - { step: crawl, state: completed, count: 2 }
