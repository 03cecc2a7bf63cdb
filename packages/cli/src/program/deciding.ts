import { Option } from 'commander';
import type { Declaration, Group } from './declaration.ts';
import { FAN_OUT, ITEM, repeatable } from './shared-options.ts';

const decide = () => import('../commands/decide.ts');

const answering = (verb: 'approve' | 'reject', examples: Declaration['examples']): Declaration => ({
  usage: `${verb} <run>`,
  description: `${verb} what a waiting step asks`,
  examples,
  options: [
    new Option('--feedback <text>', 'a note that the workflow can read, or the answer to its question'),
    new Option('--step <step>', 'which step, where several wait'),
    new Option('--item <name>', 'which item, by its path or its id, where several wait'),
    new Option('--all', 'every one that waits'),
  ],
  act: async (settings, command) =>
    (await decide()).answer(settings, command.processedArgs[0], verb === 'approve', command.opts()),
});

export const DECIDING: Group = {
  title: 'Decide for a run',
  commands: [
    answering('approve', [
      ['approve release-3', 'Let a run go on'],
      ['approve release-3 --item eu-west', 'Let one item of its fan-out go on'],
    ]),
    answering('reject', [["reject release-3 --feedback 'Not on a Friday'", 'Refuse, and say why']]),
    {
      usage: 'signal <run> <name> [json]',
      description: 'send a signal; it is kept until the run waits for it',
      examples: [
        [`signal order-7 paid '{"amount": 12}'`, 'Send the signal "paid", with a payload'],
        [
          `signal cart-7 add '"tea"' --start cart --input user=7`,
          'Start a run of "cart" for it, unless one is unfinished',
        ],
      ],
      options: [
        new Option('--start <workflow>', 'start a run of this workflow if there is none, or if it has ended'),
        repeatable('--input <name=value>', 'with --start: one input, read as its declared type'),
        new Option('--inputs <json|@file>', 'with --start: inputs as one JSON object'),
      ],
      act: async (settings, command) => {
        const [id, name, payload] = command.processedArgs;
        return (await decide()).signal(settings, id, name, payload, command.opts());
      },
    },
    {
      usage: 'give-up <run>',
      description: 'give an item up, so that a replay leaves it alone',
      examples: [["give-up crawl-42 --item page-7 --reason 'The page is gone'", 'Let the run do without one item']],
      options: [ITEM, FAN_OUT, new Option('--reason <text>', 'why, for the history')],
      act: async (settings, command) =>
        (await import('../commands/give-up.ts')).giveUp(settings, command.processedArgs[0], command.opts()),
    },
  ],
};
