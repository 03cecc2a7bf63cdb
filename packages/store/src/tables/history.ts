import type { Generated } from 'kysely';
import type { Json } from './json.ts';

export type AttemptStatus = 'completed' | 'failed' | 'retried' | 'interrupted' | 'cancelled' | 'skipped';

/** One attempt at a call, or `count` executions of a step without an effect. */
export interface HistoryRow {
  run: string;
  entry: number;
  path: string;
  item: string | null;
  item_id: number | null;
  status: AttemptStatus;
  attempt: number | null;
  count: number;
  started_at: Date;
  finished_at: Date;
  error: Json | null;
  input: Json | null;
  /** Of a failed attempt, the result that stands for it where no retry follows. */
  output: Json | null;
  /** What an onward pass needs beside the input and the output. */
  facts: Json | null;
  /** A replay has gone on from this failure, or into this attempt's child, or has decided the step again. */
  is_replayed: boolean;
}

/** What shaped a branch beside its attempts. The machine writes and reads `facts`. */
export interface NoteRow {
  run: string;
  entry: number;
  kind: string;
  item_id: number | null;
  path: string;
  /** False for what a replay has asked of a pass, which has yet to do it. */
  is_applied: boolean;
  facts: Json;
}

export interface LogRow {
  run: string;
  entry: number;
  at: Date;
  path: string;
  item: string | null;
  level: string;
  message: Json;
}

export interface KeptVariablesRow {
  run: string;
  entry: number;
  path: string;
  variables: Json;
  /** The parts of large results that `variables` leaves out. */
  excerpts: Json | null;
}

/** What a person or a program did to a run. */
export interface DecisionRow {
  run: string;
  id: string;
  at: Date;
  actor: string;
  action: string;
  details: Json;
  /** Tells a repeat of the request from another one. */
  fingerprint: string | null;
}

export interface HistoryTables {
  'stepwell.history': HistoryRow;
  'stepwell.notes': NoteRow;
  'stepwell.logs': LogRow;
  'stepwell.kept_variables': KeptVariablesRow;
  'stepwell.decisions': Omit<DecisionRow, 'at'> & { at: Generated<Date> };
}
