import type { Generated } from 'kysely';
import type { Json } from './json.ts';

/** Something that triggers have yet to hear of. The transaction that starts its runs deletes it. */
export interface EventRow {
  id: number;
  at: Date;
  kind: string;
  /** With `kind`, finds the triggers that may match. */
  topic: string;
  /** All the events that share it start at most one run of a workflow. */
  once: string | null;
  /** Of the runs that it starts. */
  depth: number;
  bytes: number;
  /** What those runs get as `trigger`, or what that is made from. */
  facts: Json;
  /** The options of the run that it came from, for their lineage. */
  source: Json | null;
  /** Of one that has been dispatched before: the files that were broken then, and the workflows that it started. */
  files: string[] | null;
  heard: string[] | null;
}

/** What is remembered of one trigger of a published workflow, for as long as edits leave its `key` the same. */
export interface TriggerRow {
  workflow: string;
  key: string;
  kind: string;
  topic: string | null;
  since: Date;
  /** A schedule's earliest tick that has not been dealt with. */
  due_at: Date | null;
  /** It fires only while this folder is active. */
  layer: string | null;
  file: string;
  /** Of several that match, the first counts. */
  position: number;
  /** A script's. Without one it starts the workflow that is published under its name. */
  definition: string | null;
  rule: Json;
}

export interface TriggerTables {
  'stepwell.events': Omit<EventRow, 'id' | 'at'> & { id: Generated<number>; at: Generated<Date> };
  'stepwell.held_events': EventRow;
  'stepwell.event_receipts': { id: string; fingerprint: string; at: Generated<Date> };
  'stepwell.triggers': Omit<TriggerRow, 'since'> & { since: Generated<Date> };
  'stepwell.firings': { once: string; workflow: string };
}
