import {
  bigint,
  defaulted,
  integer,
  type Json,
  json,
  nullable,
  type Row,
  text,
  textArray,
  timestamp,
  uuid,
} from './columns.ts';

/** An event that has not been matched against the triggers yet. The transaction that starts its runs deletes it. */
const EVENT = {
  id: bigint,
  at: timestamp,
  kind: text,
  /** With `kind`, finds the triggers that may match. */
  topic: text,
  /** All the events that share it start at most one run of a workflow. */
  once: nullable(text),
  /** The depth of the runs that it starts. */
  depth: integer,
  bytes: bigint,
  /** What those runs get as `trigger`, or what that is made from. */
  facts: json,
  /** The options of the run that it came from, for their lineage. */
  source: nullable(json),
  /** For an event that was dispatched before: the files that were broken then, and the workflows that it started. */
  files: nullable(textArray),
  heard: nullable(textArray),
};
export type EventRow = Row<typeof EVENT>;

/** One trigger of a published workflow. Its row lasts for as long as edits leave its `key` the same. */
const TRIGGER = {
  workflow: text,
  key: text,
  kind: text,
  topic: nullable(text),
  since: defaulted(timestamp),
  /** A schedule's earliest tick that has not been dealt with. */
  due_at: nullable(timestamp),
  /** It fires only while this folder is active. */
  layer: nullable(text),
  file: nullable(text),
  /** Where several of a workflow's triggers match, the one with the lowest position fires. */
  position: nullable(integer),
  /** Set for a script's trigger. Any other starts the workflow that is published under its name. */
  definition: nullable(text),
  rule: nullable(json),
};

/** `file`, `position` and `rule` are null only in rows from before schema version 11, which no query gives. */
export type TriggerRow = Row<typeof TRIGGER> & { file: string; position: number; rule: Json };

export const TRIGGER_TABLES = {
  events: { ...EVENT, id: defaulted(bigint), at: defaulted(timestamp) },
  held_events: EVENT,
  event_receipts: { id: text, fingerprint: text, at: defaulted(timestamp) },
  triggers: TRIGGER,
  firings: { once: text, workflow: text },
  chains: { id: uuid, repeats: integer, at: defaulted(timestamp) },
};
