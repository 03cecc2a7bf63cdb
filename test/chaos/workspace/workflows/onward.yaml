# Goes past a child that fails. A replay mends that child, and takes the run through its later steps again.
replay: onward
steps:
  open: { call: witness.step, args: { step: open }, result: opened }
  each:
    parallel:
      in: ${array.range(args.items)}
      as: n
      onError: ignore
      result: fitted
      steps:
        part:
          call: workflow.run
          args:
            name: part
            inputs: { of: "${run.id}", n: "${n}", after: "${opened}", isBroken: "${n == args.broken}" }
  announce: { call: witness.step, args: { step: announce, after: "${opened}" }, result: announced }
  check:
    switch:
      - { condition: "${fitted[args.broken] == null}", return: { announce: "${announced}" } }
  close: { call: witness.step, args: { step: close, after: "${fitted}" }, result: closed }
  done: { return: { announce: "${announced}", close: "${closed}" } }
