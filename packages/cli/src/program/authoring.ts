import { Option } from 'commander';
import type { Group } from './declaration.ts';

export const AUTHORING: Group = {
  title: 'Write workflows',
  commands: [
    {
      usage: 'init [name]',
      description: 'make a workflow folder, or without a name a first workspace',
      examples: [
        ['init', 'Make a first workspace in this folder'],
        ['init shop --template scraper', 'Make workflows/shop, with a crawler to start from'],
        ['init --editor', "Only set up the editor's help, or renew it"],
      ],
      options: [
        new Option('--template <name>', 'blank, scraper, monitor or processor (default: blank)'),
        new Option('--editor', 'write only the schemas, the types of g, and the settings that lead to them'),
      ],
      act: async (settings, command) =>
        (await import('../commands/init.ts')).init(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'validate [paths...]',
      description: 'check files or folders (default: the whole workspace)',
      examples: [
        ['validate', 'Check the whole workspace'],
        ['validate workflows/crawl.yaml', 'Check one file'],
      ],
      act: async (settings, { args }) => (await import('../commands/validate.ts')).validate(settings, args),
    },
    {
      usage: 'test [paths...]',
      description: 'run the tests in *.test.yaml files, with mocks for effects',
      examples: [
        ['test', 'Run every test in the workspace'],
        ['test tests/crawl.test.yaml --name retries', 'Run some tests of one file'],
        ['test --junit report.xml', 'Write a report for CI too'],
      ],
      options: [
        new Option('--name <text>', 'only the tests with this in their name'),
        new Option('--junit <file>', 'write a JUnit report'),
      ],
      act: async (settings, command) =>
        (await import('../commands/test.ts')).test(settings, command.args, command.opts()),
    },
    {
      usage: 'schema [kind]',
      description: "print a file's JSON Schema, for editors (default: workflow)",
      examples: [
        ['schema', "Print that of workflows, with this workspace's actions"],
        ['schema --list', 'List the kinds of file'],
        ['schema --out schemas', 'Write them all to a folder'],
      ],
      options: [
        new Option('--list', 'list the kinds, and where their files are').conflicts('out'),
        new Option('--out <folder>', 'write each as KIND.schema.json there'),
      ],
      act: async (settings, command) =>
        (await import('../commands/schema.ts')).schema(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'types',
      description: "write the workflows' TypeScript types, with which the SDK checks its calls",
      examples: [
        ['types', 'Write stepwell-types.d.ts in the workspace'],
        ['types --out src/workflows.d.ts', 'Write them to another file'],
        ['types --check', 'Fail if the file is out of date'],
      ],
      options: [
        new Option('--out <file>', 'where to write them (default: stepwell-types.d.ts in the workspace)'),
        new Option('--check', 'write nothing, and exit with 1 unless the file is up to date'),
      ],
      act: async (settings, command) => (await import('../commands/types.ts')).types(settings, command.opts()),
    },
    {
      usage: 'graph <file|name>',
      description: 'print a workflow as a Mermaid flowchart',
      examples: [['graph workflows/crawl.yaml', 'Print its steps, and the ways between them']],
      act: async (settings, command) =>
        (await import('../commands/graph.ts')).graph(settings, command.processedArgs[0]),
    },
  ],
};
