workflow: load
secrets: { WAREHOUSE_URL: "postgres://load@warehouse.example.com/crm" }
mocks:
  - step: read
    result:
      - { id: "1", name: Alder, email: alder@example.com }
      - { id: "2", name: Birch, email: birch@example.com }
      - { id: "3", name: Cedar, email: cedar@example.com }
  - { step: look, result: 50 }
tests:
  - name: saves all scores in one call, and reports each
    mocks:
      - { step: save }
      - { step: write }
    expect:
      calls:
        - step: save
          args: { params: [[{ id: "1", score: 50 }, { id: "2", score: 50 }, { id: "3", score: 50 }]] }
          count: 1
        - step: write
          args:
            rows:
              $rows:
                - { id: "1", name: Alder, score: 50 }
                - { id: "2", name: Birch, score: 50 }
                - { id: "3", name: Cedar, score: 50 }

  - name: finds the row that the database refuses, which is one too many of three
    mocks:
      - step: save
        args: { params: [{ $contains: { id: "3" } }] }
        error: { message: the score is out of range, retryable: false }
      - { step: save }
    expect:
      error: { code: items_failed }
      items:
        - { key: "3", state: dead, stage: save }
        - { state: completed, count: 2 }
