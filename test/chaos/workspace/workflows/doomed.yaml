# It and its children work until they are cancelled.
steps:
  guarded:
    try:
      parallel:
        in: ${array.range(args.items)}
        as: n
        steps:
          toil: { call: workflow.run, args: { name: toil, inputs: { of: "${run.id}", n: "${n}" } } }
    finally: { call: witness.step, args: { step: tidy, by: "${run.id}" } }
