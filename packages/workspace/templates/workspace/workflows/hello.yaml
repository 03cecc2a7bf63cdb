# yaml-language-server: $schema=../.stepwell-editor/workflow.schema.json
args:
  name: { type: string, default: world }
steps:
  greet:
    return: ${"Hello, " + args.name + "!"}
