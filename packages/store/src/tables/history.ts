import {
  bigint,
  boolean,
  column,
  defaulted,
  integer,
  json,
  nullable,
  oneOf,
  pick,
  type Row,
  text,
  textArray,
  timestamp,
  uuid,
} from './columns.ts';

/** A run numbers its history, logs, notes and kept variables in one sequence of entries. */
const ENTRY = { run: uuid, entry: bigint, path: text };

/** One attempt at a call, or `count` executions of a step without an effect. */
const HISTORY = {
  ...ENTRY,
  item: nullable(text),
  item_id: nullable(bigint),
  status: oneOf(['completed', 'failed', 'retried', 'interrupted', 'cancelled', 'skipped']),
  attempt: nullable(integer),
  count: bigint,
  started_at: timestamp,
  finished_at: timestamp,
  error: nullable(json),
  input: nullable(json),
  /** For a failed attempt, the result that the step gives if no retry follows. */
  output: nullable(json),
  /** What an onward pass needs beside the input and the output. */
  facts: nullable(json),
  /** A replay has gone on from this failure, or into this attempt's child, or has decided the step again. */
  is_replayed: defaulted(boolean),
};
export type HistoryRow = Row<typeof HISTORY>;
export type AttemptStatus = HistoryRow['status'];

/** Something other than an attempt that a replay must know of, such as a correction. Only the machine reads `facts`. */
const NOTE = {
  ...ENTRY,
  kind: text,
  item_id: nullable(bigint),
  /** False for a change that a replay has asked for, and that no pass has made yet. */
  is_applied: boolean,
  facts: json,
};
export type NoteRow = Row<typeof NOTE>;

const LOG = { ...ENTRY, at: timestamp, item: nullable(text), level: text, message: json };
export type LogRow = Row<typeof LOG>;

/** `excerpts` points to the parts of large results that `variables` leaves out. */
const KEPT_VARIABLES = { ...ENTRY, variables: json, excerpts: nullable(json) };
export type KeptVariablesRow = Row<typeof KEPT_VARIABLES>;

/** What a person or a program did to a run. */
const DECISION = {
  run: uuid,
  id: text,
  at: defaulted(timestamp),
  actor: text,
  action: text,
  details: json,
  /** Tells a repeat of the request from another one. */
  fingerprint: nullable(text),
};
export type DecisionRow = Row<typeof DECISION>;

/** How far retention has trimmed an unfinished run, and how many history and log rows it has deleted. */
const TRIM = {
  run: uuid,
  /** A replay reads the entries up to this one, so they are never trimmed. */
  journal_until: defaulted(bigint),
  trimmed_until: defaulted(bigint),
  history: defaulted(bigint),
  logs: defaulted(bigint),
  /** The steps that have lost rows. */
  paths: defaulted(textArray),
  /** Entries that were kept because the run's variables point to their results. The driver reads them as text. */
  spared: defaulted(column<string[]>('bigint[]')),
};

export const HISTORY_TABLES = {
  history: HISTORY,
  notes: NOTE,
  logs: LOG,
  kept_variables: KEPT_VARIABLES,
  decisions: DECISION,
  trims: TRIM,
  trimmed_totals: {
    ...pick(HISTORY, 'run', 'path', 'status', 'count', 'started_at', 'finished_at'),
    is_replayed: boolean,
    first_entry: bigint,
  },
};
