workflow: sync
secrets: { WAREHOUSE_URL: "postgres://sync@warehouse.example.com/crm" }
tests:
  - name: goes on from its cursor, page by page
    store: { crm-cursor: a }
    mocks:
      - {
          step: fetch,
          args: { query: { after: a } },
          body: { contacts: [{ id: 1 }, { id: 2 }], cursor: b, hasMore: true },
        }
      - { step: fetch, args: { query: { after: b } }, body: { contacts: [{ id: 3 }], cursor: c, hasMore: false } }
      - { step: save }
    expect:
      output: { copied: 3 }
      store: { crm-cursor: c }

  - name: keeps its cursor if the page is not saved
    store: { crm-cursor: a }
    mocks:
      - { step: fetch, body: { contacts: [{ id: 1 }], cursor: b } }
      - { step: save, error: the warehouse is down }
    expect:
      error: { step: save }
      calls: [{ step: save, count: 3 }]
      store: { crm-cursor: a }
