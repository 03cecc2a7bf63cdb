workflow: alert
tests:
  - name: tells ops what failed, and where to look
    inputs: { workflow: backup, status: failed, error: { message: The disk is full. }, url: "https://example.com/1" }
    mocks: [{ step: tell }]
    expect:
      calls:
        - step: tell
          args: { channels: [ops], title: backup failed, message: "The disk is full. https://example.com/1" }
