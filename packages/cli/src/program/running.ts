import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { atOnce, CONFIRMING, DETACH, FAN_OUT, FILTER, ITEM, json, rate, repeatable } from './shared-options.ts';

const INPUTS = new Option('--inputs <json|@file>', 'inputs as one JSON object');
const LABEL = repeatable('--label <label>', 'take steps that have this "runs-on", where this command does the work');
const JSON_RUN = json('the run, not only its output');

export const RUNNING: Group = {
  title: 'Run them',
  commands: [
    {
      usage: 'run <file|name>',
      description: 'start a run and follow it',
      examples: [
        ['run crawl.yaml --input site=example.com --input depth=2', 'Run a file, with two inputs'],
        ['run crawl --inputs @inputs.json > pages.json', 'Run a workflow of the workspace, and keep its output'],
        ['run crawl --id crawl-42 --detach', 'Store a run under an id of your own, and return'],
      ],
      options: [
        repeatable('--input <name=value>', 'one input, read as its declared type'),
        INPUTS,
        new Option('--id <id>', "the run's id; a repeat follows that run, and starts no other"),
        repeatable('--attribute <name=value>', 'a label to find the run by'),
        new Option('--ref <ref>', 'a branch, tag or version, which steps read as run.ref'),
        new Option('--debug', 'mark the run for debugging, which steps read as run.debug'),
        new Option('--force <reason>', "pass over the workflow's cooldown and bucket; the reason is recorded"),
        LABEL,
        DETACH,
        new Option('--concurrency <count>', 'steps at once, where this command does the work (default: 250)'),
        JSON_RUN,
      ],
      act: async (settings, command) =>
        (await import('../commands/run.ts')).run(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'script <file>',
      description: 'run a JavaScript or Lua script, and print its result',
      examples: [['script scripts/fetch.js --input url=https://example.com', 'Run a script with one input']],
      options: [
        repeatable('--input <name=value>', 'one input, as text'),
        INPUTS,
        DETACH,
        json("the run, not only the script's result"),
      ],
      act: async (settings, command) =>
        (await import('../commands/script.ts')).script(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'resume <run>',
      description: 'continue or follow an unfinished run',
      examples: [['resume crawl-42', 'Go on after a crash, an approval or a signal']],
      options: [LABEL, JSON_RUN],
      act: async (settings, command) =>
        (await import('../commands/run.ts')).resume(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'replay [runs...]',
      description: 'run again only what failed, and follow it',
      examples: [
        ['replay crawl-42', 'Run its failed steps and items again'],
        ['replay crawl-42 --onward --dry-run', 'See what it takes to carry the items on through the steps after them'],
        [`replay tour --item south/0 --set shop='"Harbour"'`, 'Correct a variable of one item, and run that item'],
        ['replay crawl-42 --with crawl.yaml', 'Go on with a corrected file'],
        [
          'replay --workflow crawl --since 2h --yes',
          "Replay a workflow's runs that have failed, of the last two hours",
        ],
      ],
      options: [
        ITEM,
        new Option('--stage <stage>', 'only the items that failed at this stage'),
        new Option('--cause <cause>', 'only the items that failed with this cause'),
        FAN_OUT,
        repeatable('--set <name=json>', 'correct a variable of the item before it goes on'),
        new Option('--onward', 'carry the items on: a later effect runs where it now differs or is new'),
        new Option('--items-only', 'run the items, and leave the steps after them as they are').conflicts('onward'),
        new Option('--dry-run', 'print what would run, and change nothing'),
        new Option('--plan <id>', 'refuse if it would now run more than that dry run said'),
        new Option('--with <file>', 'go on with this corrected workflow file'),
        new Option('--rewind <step>', 'restart failed items from this earlier step'),
        new Option('--in-place', 'replay although earlier work may have been undone, or let a paused replay go on'),
        new Option('--from <step>', 'start a linked new run at this step').conflicts([
          ...['item', 'stage', 'cause', 'fanOut', 'set', 'onward', 'itemsOnly'],
          ...['dryRun', 'plan', 'rewind', 'inPlace'],
        ]),
        ...FILTER,
        ...CONFIRMING,
        rate(50),
        atOnce(50),
        LABEL,
        DETACH,
        JSON_RUN,
      ],
      act: async (settings, command) =>
        (await import('../commands/replay.ts')).replay(settings, command.args, command.opts()),
    },
  ],
};
