import {
  bigint,
  boolean,
  defaulted,
  double,
  integer,
  json,
  nullable,
  oneOf,
  type Row,
  text,
  timestamp,
  uuid,
} from './columns.ts';

export const TASK_KEY = { run: uuid, id: bigint };
export type TaskKey = Row<typeof TASK_KEY>;

/** The columns that a checkpoint may change in a stored task. */
export const CHECKPOINTED_TASK = {
  /** A `call` that hands its wait to Postgres becomes one of the last five. */
  kind: oneOf([
    'start',
    'yield',
    'rows',
    'timer',
    'lock',
    'throttle',
    'call',
    'sleep',
    'child',
    'signal',
    'approval',
    'pause',
  ]),
  /** A `ready` task has a job in the broker, or is given one again. */
  state: oneOf(['waiting', 'ready', 'running']),
  /** Says which workers may take it. */
  queue: text,
  attempt: integer,
  crashes: integer,
  /** Counts the task's jobs, so that each has an id of its own. */
  delivery: integer,
  /** When a waiting task wakes; when a ready one got its job. */
  due_at: nullable(timestamp),
  started_at: nullable(timestamp),
  worker: nullable(uuid),
  /** Only the holder of this token can record the attempt's outcome. */
  claim: nullable(text),
  is_cancelled: boolean,
  child: nullable(uuid),
  /** A signal's name, an approval's message or a lock's key. A call has it once a worker has lacked its action. */
  wait: nullable(text),
  /** This attempt has been given a turn under its throttle, which is `due_at`. */
  has_turn: defaulted(boolean),
  /** The paused workflow that keeps it waiting, whenever it is due. */
  held_by: nullable(text),
  /** For a timeout: `due_at` allows for the pauses up to this time. */
  counted_at: nullable(timestamp),
};

const TASK = {
  ...TASK_KEY,
  ...CHECKPOINTED_TASK,
  root: uuid,
  /** Its run's workflow, by which the workers are shared out fairly. */
  workflow: defaulted(text),
  priority: integer,
  /** When its step began, before any wait or attempt. */
  created_at: nullable(timestamp),
  /** The host and labels of the last worker that claimed it. */
  place: nullable(json),
  path: nullable(text),
  item: nullable(text),
  item_id: nullable(bigint),
  /** The task whose idempotency key it has. */
  key_task: nullable(bigint),
  action: nullable(text),
  timeout_ms: nullable(bigint),
  at_most_once: boolean,
  /** The key of its throttle, and the time that it takes up there. */
  throttle: nullable(text),
  throttle_ms: nullable(double),
  args: nullable(json),
};
export type TaskRow = Row<typeof TASK>;

/** What an action has last said of how far it has got. */
const PROGRESS = {
  run: uuid,
  key_task: bigint,
  /** It says nothing about a call with other arguments. */
  args_digest: text,
  path: text,
  item: nullable(text),
  attempt: integer,
  value: json,
  at: timestamp,
};
export type ProgressRow = Row<typeof PROGRESS>;

export const TASK_TABLES = { tasks: TASK, progress: PROGRESS };
