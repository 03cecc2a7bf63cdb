triggers:
  - event: touched
    when: { isWanted: true }
    batch: { key: "${trigger.data.key}", size: 3, within: 1s }
steps:
  note: { call: witness.step, args: { step: note }, result: noted }
  done: { return: { note: "${noted}", key: "${trigger.key}", count: "${trigger.count}", events: "${trigger.events}" } }
