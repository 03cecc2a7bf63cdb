import {
  bigint,
  boolean,
  defaulted,
  double,
  integer,
  json,
  nullable,
  type Row,
  text,
  timestamp,
  uuid,
} from './columns.ts';

const REQUEST = { run: uuid, root: uuid, key: text, capacity: integer };
const IN_LINE = { is_held: defaulted(boolean), arrival: defaulted(bigint) };

export const NEW_SLOT = { ...REQUEST, priority: integer };
export type SlotRow = Row<typeof NEW_SLOT>;

export const NEW_LOCK = {
  ...REQUEST,
  /** The task that asked for it. */
  id: bigint,
  /** The locks that its step holds while it waits for this one, each as `run.id`; null for none. */
  holding: nullable(json),
};
export type LockRequest = Row<typeof NEW_LOCK>;

const RATE_LIMIT = {
  workflow: text,
  /** The last run that was admitted without force. */
  last_run: nullable(uuid),
  /** What the bucket held at `counted_at`. Null for one that has never been used. */
  tokens: nullable(double),
  counted_at: nullable(timestamp),
};
export type RateLimitRow = Row<typeof RATE_LIMIT>;

export const LIMIT_TABLES = {
  slots: { ...NEW_SLOT, ...IN_LINE },
  /** `held_by` is the paused workflow for which a request is passed over. */
  locks: { ...NEW_LOCK, ...IN_LINE, is_revoked: defaulted(boolean), held_by: nullable(text) },
  rate_limits: RATE_LIMIT,
  throttles: { key: text, next_at: timestamp, paused_until: timestamp },
};
