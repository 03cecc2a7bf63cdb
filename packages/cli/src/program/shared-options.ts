import { Option } from 'commander';

export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; repeat it for more`).argParser<string[]>((value, earlier = []) => [
    ...earlier,
    value,
  ]);
}

export const json = (printed: string): Option => new Option('--json', `print ${printed}`);

export const DETACH = new Option('--detach', "print the run's id and return");
export const LIMIT = new Option('--limit <count>', 'at most this many (default: 50, or all with --json)');
export const ITEM = repeatable('--item <name>', 'this item, by its path or its id as "items" lists them');
export const FAN_OUT = new Option('--fan-out <step>', 'only the items of this "parallel" step');

export const SINCE = new Option('--since <when>', 'only from this time, date or age on, such as 2026-03-01 or 2h');
export const UNTIL = new Option('--until <when>', 'only up to and including this time, date or age');

/** The one filter that chooses runs. */
export const FILTER = [
  new Option('--workflow <name>', 'only runs of this workflow'),
  new Option('--status <status>', 'only runs with this status'),
  repeatable('--where <name=value>', 'only runs with this attribute'),
  SINCE,
  UNTIL,
  new Option('--tick-date <date>', 'only runs that were started for a tick of this date'),
  new Option('--error <code>', 'only runs whose error has this code'),
  new Option('--id-prefix <text>', 'only runs whose id starts so'),
  new Option('--workflow-version <version>', 'only runs with this version of their workflow, as "show" gives it'),
  new Option('--on-build <name>', 'only runs that are pinned to this build'),
  new Option('--unfinished', 'only runs that have not ended'),
  new Option('--late', 'only runs that have missed their deadline'),
  new Option('--bulk <id>', 'only runs that this bulk action has replayed, cancelled or started'),
].map((option) => option.helpGroup('Choose runs:'));

export const CONFIRMING = [
  new Option('--yes', 'do it; without this, the command only counts'),
  new Option('--counted <id>', 'take nothing that was not in this count'),
];
export const rate = (usual: number): Option =>
  new Option('--rate <count>', `at most this many a second (default: ${usual})`);
export const atOnce = (usual: number): Option =>
  new Option('--at-once <count>', `at most this many runs at work at once (default: ${usual})`);
