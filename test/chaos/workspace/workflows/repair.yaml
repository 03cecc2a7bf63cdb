# Fails in one of its children, once the others have completed. A replay goes on in that child.
steps:
  open: { call: witness.step, args: { step: open }, result: opened }
  each:
    parallel:
      in: ${array.range(args.items)}
      as: n
      onError: continue
      result: fitted
      steps:
        part:
          call: workflow.run
          args:
            name: part
            inputs: { of: "${run.id}", n: "${n}", after: "${opened}", isBroken: "${n == args.broken}" }
  close: { call: witness.step, args: { step: close, after: "${fitted}" }, result: closed }
  done: { return: { close: "${closed}" } }
