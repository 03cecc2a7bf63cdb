import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { DETACH, json } from './shared-options.ts';

const queues = () => import('../commands/queues.ts');
const dashboards = () => import('../commands/dashboards.ts');

export const STEERING: Group = {
  title: 'Steer a workspace',
  commands: [
    {
      usage: 'switch [name]',
      description: 'make a workflow folder the active one, or list the folders',
      examples: [['switch shop', 'Put the triggers, pools and tools of workflows/shop in force']],
      options: [new Option('--none', 'leave only the root active'), json('the answer as JSON')],
      act: async (settings, command) =>
        (await import('../commands/switch.ts')).switchWorkflow(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'queues [name]',
      description: 'list the queues, or show one with its pools and dead letters',
      examples: [['queues fetch', 'See why the items of the queue "fetch" wait']],
      options: [json('an array of queues, or the one')],
      act: async (settings, command) => (await queues()).queues(settings, command.processedArgs[0], command.opts()),
      subcommands: [
        {
          usage: 'pause [name]',
          description: "pause a queue's pool, or all",
          examples: [['queues pause fetch', 'Start no more of its items']],
          act: async (settings, { processedArgs: [name] }) => (await queues()).steer(settings, 'pause', name),
        },
        {
          usage: 'resume [name]',
          description: "resume a queue's pool, or all",
          examples: [['queues resume fetch', 'Start its items again']],
          act: async (settings, { processedArgs: [name] }) => (await queues()).steer(settings, 'resume', name),
        },
        {
          usage: 'retry <name> [dead-letter]',
          description: "make a dead letter pending again, or all of a queue's",
          examples: [['queues retry fetch', 'Give all of its dead letters another turn']],
          act: async (settings, { processedArgs: [name, letter] }) => (await queues()).retry(settings, name, letter),
        },
      ],
    },
    {
      usage: 'operations [id]',
      description: 'list the operations, or show how one stands',
      examples: [['operations harvest', 'See its checks, its queues and what needs attention']],
      options: [
        new Option('--run <id>', 'count only this run'),
        json('an array of operations, the one, or the run that was started'),
      ],
      act: async (settings, command) =>
        (await dashboards()).dashboards(settings, command.processedArgs[0], command.opts()),
      subcommands: [
        {
          usage: 'start <id>',
          description: "run an operation's entry script and follow it",
          examples: [['operations start harvest --detach', 'Start it, and return']],
          options: [DETACH],
          act: async (settings, command) =>
            (await dashboards()).startDashboard(settings, command.processedArgs[0], command.optsWithGlobals()),
        },
      ],
    },
  ],
};
