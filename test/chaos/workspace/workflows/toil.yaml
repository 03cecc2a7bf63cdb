steps:
  rounds:
    for:
      in: ${array.range(10000)}
      as: round
      steps:
        work:
          call: witness.step
          args: { run: "${args.of}", step: "work-${args.n}-${round}", by: "${run.id}", holdMs: 100, isDoomed: true }
