steps:
  cut: { call: witness.step, args: { run: "${args.of}", step: "cut-${args.n}", after: "${args.after}" }, result: piece }
  fit:
    call: witness.step
    args: { run: "${args.of}", step: "fit-${args.n}", after: "${piece}", isBroken: "${args.isBroken}" }
    result: fitted
  done: { return: "${fitted}" }
