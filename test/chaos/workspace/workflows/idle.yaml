steps:
  wait: { call: signal.wait, args: { name: never } }
