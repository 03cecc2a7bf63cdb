workflow: support
mocks:
  - { step: orders, body: [{ id: 7, item: kettle }] }
tests:
  - name: refunds an order once a person agrees
    inputs: { customer: ann, question: My kettle leaks }
    mocks:
      - call: agent.run
        sequence:
          - toolCalls: [{ name: orders, args: { status: shipped } }]
          - toolCalls: [{ name: refund, args: { order: 7 } }]
          - reply: I have refunded your kettle.
      - { step: refund, body: refunded }
    approvals: [{ at: 1h }]
    expect:
      output: { $contains: { text: I have refunded your kettle. } }
      calls: [{ step: refund, args: { body: { customer: ann, order: 7 } }, count: 1 }]
  - name: tells the model of a rejection
    inputs: { customer: ann, question: Refund order 7 }
    mocks:
      - call: agent.run
        sequence: [{ toolCalls: [{ name: refund, args: { order: 7 } }] }, { reply: I cannot refund that. }]
    approvals: [{ approved: false, feedback: It is two years old }]
    expect:
      calls:
        - { step: refund, count: 0 }
        - call: agent.run
          args: { messages: { $contains: { $contains: { role: tool, content: { $contains: two years old } } } } }
