import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { FILTER, json, LIMIT } from './shared-options.ts';

const inspect = () => import('../commands/inspect.ts');

export const READING: Group = {
  title: 'See what happened',
  commands: [
    {
      usage: 'runs',
      description: 'list runs, newest first',
      examples: [
        ['runs --workflow crawl --status failed', "List one workflow's failed runs"],
        ['runs --where customer=c42 --since 2d', "List one customer's runs of the last two days"],
      ],
      options: [...FILTER, LIMIT, json('an array of runs')],
      act: async (settings, command) => (await import('../commands/runs.ts')).runs(settings, command.opts()),
    },
    {
      usage: 'show <run>',
      description: "show a run and its steps' timeline",
      examples: [['show crawl-42', 'See which step failed, and how long each took']],
      options: [new Option('--variables', 'show its variables too, as they are now'), json('the run as JSON')],
      act: async (settings, command) => (await inspect()).show(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'logs <run>',
      description: "print a run's log",
      examples: [['logs crawl-42 -f', 'Print its log, and each new line until it ends']],
      options: [new Option('-f, --follow', 'keep printing until the run ends')],
      act: async (settings, command) => (await inspect()).logs(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'items <run>',
      description: "list a run's items, with the totals of each stage and cause",
      examples: [
        ['items crawl-42 --state dead', 'List the items that failed, with their errors'],
        ['items load-7 --state dead --format csv', 'Give all of them as CSV, with their data'],
      ],
      options: [
        new Option('--state <state>', 'only items in this state'),
        new Option('--stage <stage>', 'only items at this stage'),
        new Option('--format <format>', 'csv: every item, with the data of those that stopped').conflicts('json'),
        LIMIT,
        json('an array of items'),
      ],
      act: async (settings, command) =>
        (await import('../commands/items.ts')).items(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'why <run>',
      description: 'say why a run has not ended',
      examples: [['why order-7', 'See what a run waits for']],
      options: [json('the answer and its reasons as JSON')],
      act: async (settings, command) => (await inspect()).why(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'entities [kref]',
      description: 'list entities, newest first, or show one with its revisions',
      examples: [
        ['entities --kind report', 'List the reports that runs have published'],
        ['entities kref://default/tides.report --content', 'Print the latest revision of one'],
      ],
      options: [
        new Option('--kind <kind>', 'only entities of this kind'),
        new Option('--space <space>', 'only entities in this space or below it'),
        LIMIT,
        new Option('--content', "print the entity's artifact"),
        json('an array of entities, or the one'),
      ],
      act: async (settings, command) =>
        (await import('../commands/entities.ts')).entities(settings, command.processedArgs[0], command.opts()),
    },
  ],
};
