triggers:
  - event: touched
    when: ${trigger.data.isWanted}
    debounce: { key: "${trigger.data.key}", for: 400ms }
steps:
  note: { call: witness.step, args: { step: note }, result: noted }
  done: { return: { note: "${noted}", key: "${trigger.key}", count: "${trigger.count}", events: ["${trigger.data}"] } }
