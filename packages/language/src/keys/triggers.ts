import { ENV_NAME } from './common.ts';
import {
  anything,
  boolean,
  duration,
  either,
  expression,
  integer,
  mapOf,
  matching,
  oneOf,
  oneOrList,
  text,
} from './shapes.ts';
import { type Key, Table } from './table.ts';

export const CATCHUPS = ['none', 'last', 'all'] as const;
export const ENDINGS = ['failed', 'rejected', 'cancelled', 'completed', 'late'];
export const WEBHOOK_SCHEMES = ['github', 'stripe', 'standard'] as const;

const INPUT_MAP: Key = [
  mapOf(anything),
  "The run's inputs: text with ${trigger.KEY} or, for a webhook, ${body.PATH} and ${headers.NAME}",
];

export const SIGNAL = new Table(
  {
    run: [text, 'The id of the run, such as order-${body.id}'],
    name: [text, "The signal's name"],
    workflow: [oneOrList(text), 'Names or globs of the workflows whose runs it may reach. Default: this one'],
    start: [boolean, 'Starts the run if there is none, or if it has ended'],
  },
  ['run', 'name'],
);

const MAX_BATCH_SIZE = 10_000;
const GATHERING_KEY: Key = [text, 'Which events belong together, such as ${trigger.data.id}. Default: all'];

export const DEBOUNCE = new Table(
  {
    key: GATHERING_KEY,
    for: [duration, 'The run starts once no event has come for this long'],
    max: [duration, 'The run starts at the latest this long after the first event. Default: ten times "for"'],
  },
  ['for'],
);

export const BATCH = new Table(
  {
    key: GATHERING_KEY,
    size: [integer(1, MAX_BATCH_SIZE), 'The run starts once this many events have come. Default: 100'],
    within: [duration, 'The run starts at the latest this long after the first event'],
  },
  ['within'],
);

/** These may stand inside `webhook` or beside it. The first three are for `event` too. */
const DELIVERY = {
  when: [
    either(mapOf(oneOrList(text)), expression),
    "A condition, or paths into an event's data or a delivery's body or headers, with the values that each may have",
  ],
  debounce: [DEBOUNCE, 'Starts one run for a burst, with its last event'],
  batch: [BATCH, 'Starts one run for several events, with all of them'],
  dedupe: [text, 'What tells a delivery from its repeats, such as ${body.id}'],
  signal: [SIGNAL, 'Makes a delivery signal a run, instead of starting one'],
} as const;

export const WEBHOOK = new Table(
  {
    secret: [matching(ENV_NAME), 'The environment variable with the key that signs deliveries'],
    scheme: [oneOf(WEBHOOK_SCHEMES), 'How deliveries are signed. Default: in any of these ways'],
    input_map: INPUT_MAP,
    ...DELIVERY,
  },
  ['secret'],
);

export const RUN_ENDING = new Table({
  workflow: [oneOrList(text), 'Names or globs of the workflows to watch. Default: all'],
  status: [
    oneOrList(oneOf(ENDINGS)),
    'The endings to watch for, or late for a missed deadline. Default: failed and rejected',
  ],
});

export const TRIGGER = new Table({
  cron: [text, 'Starts a run on a schedule: [second] minute hour day month weekday [year], or a word such as @daily'],
  timezone: [text, "The schedule's IANA time zone, such as Europe/Rome. Default: UTC"],
  tz: [text, 'The same as timezone'],
  catchup: [oneOf(CATCHUPS), 'Which of the missed ticks still fire. Default: last'],
  overlap: [oneOf(['allow', 'skip', 'queue']), 'What a tick does while a run is unfinished. Default: allow'],
  on_kind: [text, 'Starts a run when an entity of this kind is published or tagged'],
  on_tag: [text, 'The tag that was applied. Default: ready'],
  on_name_pattern: [text, "A glob for the entity's name"],
  on_space: [text, "The start of the entity's space"],
  ...DELIVERY,
  event: [text, 'Starts a run for each event of this name'],
  run: [RUN_ENDING, 'Starts a run when another one ends'],
  input_map: INPUT_MAP,
  webhook: [WEBHOOK, 'Starts a run for each signed POST to /hooks/NAME'],
});
