import { bigint, boolean, defaulted, integer, json, nullable, type Row, text, timestamp, uuid } from './columns.ts';

/** The events of one trigger and one key that will start one run. The transaction that stores the run deletes it. */
const GATHERING = {
  id: defaulted(bigint),
  workflow: text,
  /** A digest of what decides which events the trigger takes, and how it groups them. */
  trigger: text,
  key_digest: text,
  /** False once a batch is full. The key's further events then open another. */
  is_open: defaulted(boolean),
  key: json,
  /** The events' name. Null for a webhook's deliveries. */
  topic: nullable(text),
  /** The version of the workflow that took the latest event. */
  definition: text,
  first_at: timestamp,
  due_at: timestamp,
  /** It includes the events that a later one has replaced. */
  count: defaulted(integer),
  /** How much of a batch's room its events take. */
  weight: defaulted(bigint),
  /** These two stand for all of its events. */
  depth: defaulted(integer),
  lineage: defaulted(json),
};
export type GatheringRow = Row<typeof GATHERING>;

const GATHERED_EVENT = {
  gathering: bigint,
  position: integer,
  /** An event's data. Of a delivery, a batch keeps the body, and a debounce the inputs that it gives. */
  data: json,
  /** A delivery's ref, and the caller that made it. */
  ref: nullable(text),
  sender: nullable(text),
};
export type GatheredEventRow = Row<typeof GATHERED_EVENT>;

/** The place of a run among those that signals start under one id, which is `line`. */
const RUN_LINE = {
  run: uuid,
  line: text,
  number: integer,
  /** Set once it has completed with signals to hand on: when to do that. */
  due_at: nullable(timestamp),
};
export type RunLineRow = Row<typeof RUN_LINE>;

export const SHAPING_TABLES = {
  gatherings: GATHERING,
  gathered_events: GATHERED_EVENT,
  run_lines: RUN_LINE,
  /** `start` is how a signal starts the next run of its line, if its own completes without reading it. */
  signals: {
    run: uuid,
    arrival: defaulted(bigint),
    name: text,
    payload: json,
    start: nullable(json),
    /** It has started its run. */
    has_started: defaulted(boolean),
  },
};
