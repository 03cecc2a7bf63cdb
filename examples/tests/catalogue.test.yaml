workflow: catalogue
mocks:
  - { step: discover, item: kitchen, body: [kettle, pan] }
  - { step: discover, item: garden, body: [spade] }
  - { step: fetch, body: { price: 10 } }
tests:
  - name: adds up every product of every section
    inputs: { sections: [kitchen, garden] }
    expect:
      output: { total: 30 }

  - name: goes on past a page without a price
    inputs: { sections: [kitchen, garden] }
    mocks: [{ step: fetch, item: kitchen/pan, body: <html> }]
    expect:
      status: failed
      items:
        - { key: kitchen/pan, state: dead, stage: parse }
        - { step: products, state: completed, count: 2 }
