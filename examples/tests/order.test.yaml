workflow: order
mocks: [{ call: http.post }]
tests:
  - name: ships once it is paid
    inputs: &order { items: [kettle] }
    signals: [{ name: paid, at: 1d }]
    expect:
      output: shipped
      order: [reserve, bill, ship]
      notReached: [compensate]

  - name: undoes the bill, then the reservation, after three days
    inputs: *order
    expect:
      error: { code: timeout, step: pay }
      elapsed: 3d
      order:
        - { args: { url: { $matches: /void$ } } }
        - { args: { url: { $matches: /release$ } } }

  - name: only releases the stock if it is cancelled before the bill
    inputs: *order
    mocks: [{ step: reserve, takes: 10s }]
    cancel: 5s
    expect:
      status: cancelled
      calls:
        - { step: compensate, count: 1 }
        - { step: compensate, args: { url: { $matches: /release$ } } }
