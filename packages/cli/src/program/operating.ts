import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { atOnce, CONFIRMING, FILTER, json, LIMIT, rate } from './shared-options.ts';

const pauses = () => import('../commands/pause.ts');
const bulks = () => import('../commands/bulk.ts');

const DETACH = new Option('--detach', "print the bulk action's id and return");

export const OPERATING: Group = {
  title: 'Handle an incident',
  commands: [
    {
      usage: 'pause [workflow]',
      description: "stop a workflow's runs before their next effect, or list the pauses",
      examples: [
        ["pause ship --reason 'The carrier is down'", 'Let its runs wait, and lose none'],
        ["pause nightly --schedule --reason 'Moving the warehouse'", 'Pause only its ticks'],
      ],
      options: [
        new Option('--reason <text>', 'why, for whoever finds a run waiting'),
        new Option('--schedule', 'pause only the ticks of its schedules'),
        json('an array of pauses'),
      ],
      act: async (settings, command) => (await pauses()).pause(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'unpause <workflow>',
      description: "let a paused workflow's runs and ticks go on",
      examples: [['unpause ship', 'Let the runs that have waited go on']],
      options: [new Option('--schedule', 'end only the pause of its schedules')],
      act: async (settings, command) => (await pauses()).unpause(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'cancel [runs...]',
      description: 'cancel runs and their child runs',
      examples: [
        ['cancel crawl-42', 'Stop a run; its "finally" steps still run'],
        ["cancel --where customer=c42 --reason 'The account is closed' --yes", 'Cancel all that a filter chooses'],
      ],
      options: [
        new Option('--reason <text>', 'why, which "show" gives'),
        ...FILTER,
        ...CONFIRMING,
        rate(200),
        DETACH,
        json("a bulk action's report as JSON"),
      ],
      act: async (settings, command) =>
        (await import('../commands/cancel.ts')).cancel(settings, command.args, command.opts()),
    },
    {
      usage: 'upgrade [runs...]',
      description: "move unfinished runs to their workflow's current file",
      examples: [
        ['upgrade order-42 --dry-run', 'See whether it can move, and what would change for it'],
        ['upgrade --workflow order --yes', 'Move all that have an old version'],
      ],
      options: [
        new Option('--dry-run', 'check each run, and change nothing'),
        new Option('--with <file>', 'move the named runs to this file instead'),
        ...FILTER,
        ...CONFIRMING,
        rate(50),
        DETACH,
        json("an array of answers, or a bulk action's report"),
      ],
      act: async (settings, command) =>
        (await import('../commands/upgrade.ts')).upgrade(settings, command.args, command.opts()),
    },
    {
      usage: 'backfill <workflow>',
      description: 'start a run for each past tick of a schedule that has none',
      examples: [
        ['backfill nightly --since 2026-03-01 --until 2026-03-31 --yes', 'Run the nights of March that were missed'],
      ],
      options: [
        new Option(
          '--since <date>',
          "the first date, in the schedule's zone, or a time or an age",
        ).makeOptionMandatory(),
        new Option('--until <date>', 'the last one (default: now)'),
        new Option('--again', 'also start the ticks that have had a run'),
        ...CONFIRMING,
        rate(50),
        atOnce(3),
        DETACH,
        json('its report as JSON'),
      ],
      act: async (settings, command) => (await bulks()).backfill(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'bulk [id]',
      description: 'list the bulk replays, cancels, upgrades and backfills, or report on each run of one',
      examples: [['bulk replay-3f9a1c2b7d104e55 --outcome refused', 'See which runs it could not replay, and why']],
      options: [
        new Option('--outcome <outcome>', 'only the entries that are done, skipped, refused or pending'),
        LIMIT,
        json('an array of bulk actions, or of the entries of one'),
      ],
      act: async (settings, command) => (await bulks()).bulk(settings, command.processedArgs[0], command.opts()),
      subcommands: [
        {
          usage: 'follow <id>',
          description: 'follow a bulk action to its end',
          examples: [
            ['bulk follow backfill-3f9a1c2b7d104e55', 'Wait for it, or on a laptop without "serve" go on with it'],
          ],
          act: async (settings, command) =>
            (await bulks()).follow(settings, command.processedArgs[0], command.optsWithGlobals()),
        },
        {
          usage: 'stop <id>',
          description: 'stop a bulk action; the runs under way go on',
          examples: [['bulk stop replay-3f9a1c2b7d104e55', 'Replay no further run']],
          act: async (settings, { processedArgs: [id] }) => (await bulks()).stop(settings, id),
        },
      ],
    },
  ],
};
