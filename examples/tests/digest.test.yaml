workflow: digest
mocks:
  - { step: disk, stdout: 41% }
  - { step: publish }
tests:
  - name: starts at 1
    mocks: [{ step: last }]
    expect:
      output: "Digest 1: the disk is 41% full."

  - name: counts on from the last one
    mocks: [{ step: last, result: { issue: "7" } }]
    expect:
      output: "Digest 8: the disk is 41% full."
      calls: [{ step: publish, args: { name: weekly, metadata: { issue: "8" } } }]
