workflow: deploy
secrets: { HEALTH_TOKEN: made-up }
mocks: [{ call: run }]
tests:
  - name: keeps a release that answers
    id: r1
    inputs: &release { environment: staging, build: out }
    approvals: [{ by: release-manager, at: 2h }]
    mocks: [{ step: check, args: { headers: { Authorization: Bearer made-up } } }]
    expect:
      output: { live: r1 }
      order: [activate, check, keep, release/finally]
      calls: [{ step: activate, args: { env: { SITE: sites/staging, BUILD: out } } }]

  - name: goes back if the release hangs
    inputs: *release
    approvals: [{}]
    mocks: [{ step: check, takes: 1h }]
    expect:
      error: { code: timeout, step: check }
      reached: [release/finally]
      notReached: [keep]
      elapsed: { min: 3m, max: 4m }

  - name: touches nothing after a rejection
    inputs: *release
    approvals: [{ approved: false, feedback: Not on a Friday }]
    expect:
      error: { code: rejected, feedback: Not on a Friday }
      calls: [{ call: run, count: 0 }]
