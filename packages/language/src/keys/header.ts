import { DESCRIPTION, ENV, ENV_NAME, LABEL } from './common.ts';
import {
  anything,
  boolean,
  byType,
  duration,
  either,
  integer,
  listOf,
  mapOf,
  matching,
  minutes,
  oneOf,
  rate,
  text,
} from './shapes.ts';
import { Table } from './table.ts';
import { TRIGGER } from './triggers.ts';

export const MAX_PRIORITY = 1000;

const count = integer(1, 1_000_000);

export const CONCURRENCY = new Table(
  {
    limit: [count, 'Runs at once. Further ones queue'],
    key: [anything, 'The limit holds for each value of this, which can read args'],
  },
  ['limit'],
);

export const OAUTH2 = new Table(
  {
    tokenUrl: [text, 'An https:// URL, or an http:// one on loopback'],
    clientId: [text, "The client's id, or the name of a variable that holds it"],
    clientSecret: [text, "The name of the worker's variable that holds the client's secret; never the value"],
    scope: [text, 'The scopes to ask for'],
    audience: [text, 'The audience to ask for'],
  },
  ['tokenUrl', 'clientId', 'clientSecret'],
);

export const SECRET = new Table(
  {
    name: [matching(ENV_NAME), "The variable in the worker's environment"],
    required: [boolean, 'Whether it must be set. Default: false'],
    description: DESCRIPTION,
    scope: [listOf(text), 'In a job file, the ids of the only steps that see it'],
    oauth2: [OAUTH2, 'Makes it a token that the worker fetches with client credentials'],
  },
  ['name'],
);

export const RATE_LIMIT = new Table(
  {
    type: [oneOf(['cooldown', 'bucket']), 'A pause after each run, or a bucket of tokens of which each run takes one'],
    after: [duration, "A cooldown's length, from the end of the last run"],
    on: [oneOf(['success', 'any']), 'The endings that start a cooldown. Default: success'],
    capacity: [integer(1, 1_000_000_000), 'The tokens that a bucket holds'],
    refill: [rate, 'How fast a bucket fills, such as 1/10m'],
  },
  ['type'],
);
export const COOLDOWN = RATE_LIMIT.pick(['type', 'after', 'on'], ['type', 'after']);
export const BUCKET = RATE_LIMIT.pick(['type', 'capacity', 'refill'], ['type', 'capacity', 'refill']);

/** What a file of any style has beside its steps. */
export const HEADER = new Table({
  name: [text, "The workflow's name. Default: the file's"],
  description: DESCRIPTION,
  'timeout-minutes': [
    minutes,
    'Fails a run after this long, leaving out its time in the queue and its waits for people and signals',
  ],
  deadline: [
    duration,
    'Marks a run as late, and tells "run" triggers, this long after it was submitted. It stops nothing',
  ],
  attributes: [mapOf(anything), 'Labels to find a run by, each of which can read args'],
  concurrency: [either(count, CONCURRENCY), 'Runs at once: a number, or {limit, key}. Further ones queue'],
  priority: [integer(-MAX_PRIORITY, MAX_PRIORITY), 'The steps of a higher one go first. Default: 0'],
  env: [ENV, 'Environment variables for every shell step'],
  secrets: [
    listOf(either(matching(ENV_NAME), SECRET)),
    "Variables of the worker's environment whose values are masked and never stored",
  ],
  limits: [
    listOf(byType(RATE_LIMIT, { cooldown: COOLDOWN, bucket: BUCKET })),
    'How often a run may start. Further ones are rejected',
  ],
  'runs-on': [matching(LABEL), 'The label that a worker needs to take its steps'],
  pinBuild: [boolean, 'Keeps each run on workers of the build that it began on. Default: false'],
  force_allowed: [boolean, 'Whether --force may pass over the limits. Default: true'],
  'force-allowed': [boolean, 'The same as force_allowed'],
  log_retention: [count, 'How many ended runs keep their logs'],
  'log-retention': [count, 'The same as log_retention'],
  replay: [
    oneOf(['allow', 'onward', 'never']),
    'Whether a run may be replayed. With onward, mended items go on through later effects. Default: allow',
  ],
  triggers: [listOf(TRIGGER), 'What starts it: schedules, events, entities, webhooks and the endings of other runs'],
  deprecated: [boolean, 'Turns its triggers off'],
});
