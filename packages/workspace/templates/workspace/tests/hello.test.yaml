# yaml-language-server: $schema=../.stepwell-editor/test.schema.json
workflow: hello
tests:
  - name: greets
    inputs: { name: Ada }
    expect:
      output: Hello, Ada!
