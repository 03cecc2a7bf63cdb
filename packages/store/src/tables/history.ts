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
  output: Json | null;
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
}

/** What a person or a program did to a run. */
export interface DecisionRow {
  run: string;
  id: string;
  at: Date;
  actor: string;
  action: string;
  details: Json;
}

export interface HistoryTables {
  'stepwell.history': HistoryRow;
  'stepwell.logs': LogRow;
  'stepwell.kept_variables': KeptVariablesRow;
  'stepwell.decisions': Omit<DecisionRow, 'at'> & { at: Generated<Date> };
}
