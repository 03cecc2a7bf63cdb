workflow: backup
mocks:
  - { step: prune, stdout: { archive: backup-1.tar.gz } }
  - { call: run }
tests:
  - name: tries again after a failure, and names the archive
    inputs: &folders { source: data, target: backups }
    mocks:
      - { step: archive, sequence: [{ exitCode: 2 }, { exitCode: 0 }] }
    expect:
      output: { archive: backup-1.tar.gz }
      order: [archive, archive, verify, prune]
      calls: [{ step: prune, args: { env: { PARAMS_KEEP: "7" } } }]

  - name: prunes nothing if the archive cannot be read
    inputs: *folders
    mocks: [{ step: verify, exitCode: 2, stderr: "tar: Unexpected EOF" }]
    expect:
      error: { step: verify, exitCode: 2, message: { $contains: Unexpected EOF } }
      notReached: [prune]
