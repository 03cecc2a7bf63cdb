workflow: crawl
mocks:
  - { step: fetch, body: { price: 2 } }
tests:
  - name: retries a page that fails once
    inputs: &shop { shop: "https://shop.example.com", pages: 100 }
    mocks:
      - { step: fetch, item: page-3, sequence: [{ status: 503 }, { body: { price: 5 } }] }
    expect:
      output: { pages: 100, total: 203 }
      calls: [{ step: fetch, count: 101 }]

  - name: leaves a page that stays down for a replay
    inputs: *shop
    mocks: [{ step: fetch, item: page-3, status: 500 }]
    expect:
      status: failed
      items:
        - { key: page-3, state: dead, stage: fetch, attempts: 2, error: { status: 500 } }
        - { state: completed, count: 99 }
