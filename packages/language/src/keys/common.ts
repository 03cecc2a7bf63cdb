// The keys that steps of more than one style have.
import {
  anything,
  boolean,
  duration,
  either,
  integer,
  mapOf,
  matching,
  nothing,
  oneOf,
  rate,
  shapeOf,
  text,
} from './shapes.ts';
import { type Key, Table } from './table.ts';

export const ENV_NAME = /^[A-Za-z_]\w*$/;
export const LABEL = /^[\w.-]{1,63}$/;
export const LOG_MODES = ['silent', 'summary', 'verbose'] as const;

export const DESCRIPTION: Key = [either(text, nothing), 'Text for people'];
export const IGNORED: Key = [anything, 'Accepted, and ignored'];
export const BACKOFF = oneOf(['fixed', 'linear', 'exponential']);
export const ENV = mapOf(either(text, nothing), ENV_NAME);

const gateKey = shapeOf({ type: ['string', 'number'] });

export const THROTTLE = new Table(
  {
    key: [gateKey, 'Steps with the same key share the rate, in all runs'],
    rate: [rate, 'A count and a duration, such as 5/s or 1/10m'],
  },
  ['key', 'rate'],
);

export const LOCK = new Table(
  {
    key: [gateKey, 'Steps with the same key share the lock, in all workflows'],
    limit: [integer(1, 10_000), 'How many may hold it at once. Default: 1'],
    timeout: [duration, 'How long to wait for it. Default: for ever'],
  },
  ['key'],
);

/** What a step can wait for before it starts. */
export const GATES = new Table({
  throttle: [THROTTLE, 'Waits, so that the attempts with one key keep to a rate'],
  lock: [either(gateKey, LOCK), 'Holds a lock while the step runs: a key, or {key, limit, timeout}'],
});

/** Where and how often a step's effect may happen. */
export const TASK = new Table({
  'runs-on': [matching(LABEL), 'The label that a worker needs to take this step'],
  interrupted: [
    oneOf(['retry', 'fail']),
    'What follows a crash during the step: retry (default), or fail, which makes it at most once',
  ],
});

/** What stands beside `run`. */
export const SHELL = new Table({
  env: [ENV, "Environment variables, on top of the workflow's"],
  shell: [text, 'The program that gets the command with -c. Default: bash -e -o pipefail'],
  'working-directory': [text, 'Where the command runs. Default: the workspace'],
  log_level: [oneOf(LOG_MODES), 'How much of what it prints is kept. Default: summary'],
  'continue-on-error': [boolean, 'Goes on after a non-zero exit, a timeout or a failure to start'],
  ...TASK.keys,
});
