# Lets two timeouts run out, one of a wait and one of a block around a child. It then reads two signals.
steps:
  open: { call: witness.step, args: { step: open, holdMs: 100 }, result: opened }
  both:
    parallel:
      result: over
      branches:
        - wait:
            try: { call: signal.wait, args: { name: never, timeout: 2s } }
            except: { call: witness.step, args: { step: wait-over, after: "${opened}" } }
        - block:
            try:
              steps:
                idle: { call: workflow.run, args: { name: idle } }
            timeout: 2s
            except: { call: witness.step, args: { step: block-over, after: "${opened}" } }
  first: { call: signal.wait, args: { name: go }, result: one }
  second: { call: signal.wait, args: { name: go }, result: two }
  close: { call: witness.step, args: { step: close, after: "${over}" }, result: closed }
  done: { return: { close: "${closed}", heard: ["${one}", "${two}"] } }
