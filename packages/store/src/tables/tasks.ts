import type { Json } from './json.ts';

export interface TaskRow {
  run: string;
  id: number;
  root: string;
  /** Its run's. Workflows take turns at the workers. */
  workflow: string;
  /** A `call` that hands its wait to Postgres becomes one of the last five. */
  kind:
    | 'start'
    | 'yield'
    | 'timer'
    | 'lock'
    | 'throttle'
    | 'call'
    | 'sleep'
    | 'child'
    | 'signal'
    | 'approval'
    | 'pause';
  /** A `ready` task has a job in the queue, or is given one again. */
  state: 'waiting' | 'ready' | 'running';
  /** Says which workers may take it. */
  queue: string;
  priority: number;
  attempt: number;
  crashes: number;
  /** Counts the task's jobs, so that each has an id of its own. */
  delivery: number;
  /** When a waiting task wakes; when a ready one got its job. */
  due_at: Date | null;
  /** When its step began, before any wait or attempt. */
  created_at: Date | null;
  started_at: Date | null;
  worker: string | null;
  /** Only the holder of this token can record the attempt's outcome. */
  claim: string | null;
  is_cancelled: boolean;
  child: string | null;
  /** The host and labels of the last worker that claimed it. */
  place: Json | null;
  path: string | null;
  item: string | null;
  item_id: number | null;
  /** The task whose idempotency key it has. */
  key_task: number | null;
  /** A signal's name, an approval's message or a lock's key. A call has it once a worker has lacked its action. */
  wait: string | null;
  action: string | null;
  timeout_ms: number | null;
  at_most_once: boolean;
  /** The key of its throttle, and the time that it takes up there. */
  throttle: string | null;
  throttle_ms: number | null;
  /** This attempt has been given a turn under its throttle, which is `due_at`. */
  has_turn: boolean;
  args: Json | null;
}

export interface TaskTables {
  'stepwell.tasks': TaskRow;
}
