import { type RawBuilder, sql } from 'kysely';
import { ITEM_UPDATE, type ItemUpdate, itemUpdates, NEW_ITEM, type NewItem } from '../ledger/item-writes.ts';
import { anyValueOf } from '../sql/conditions.ts';
import { type Columns, insertFrom, names, updateFrom } from '../sql/rows.ts';
import { bigint, omit, type Row, uuid } from '../tables/columns.ts';
import {
  CHECKPOINTED_RUN,
  CHECKPOINTED_TASK,
  type ChangesRow,
  type DefinitionRow,
  type HistoryRow,
  type Json,
  type KeptVariablesRow,
  type LogRow,
  NEW_RUN,
  NEW_SLOT,
  type NoteRow,
  type RunRow,
  type SlotRow,
  STARTED_RUN,
  STEPPED_RUN,
  TABLES,
  TASK_KEY,
  type TableName,
  type TaskKey,
  type TaskRow,
} from '../tables/index.ts';
import type { OpenRun, OpenTask } from './read.ts';
import { CLAIMANT, claimantFrom, type NewClaimant, SUCCESSOR, type Successor, successorsFrom } from './successors.ts';

export type NewRun = Row<typeof NEW_RUN>;
export type BlobUse = Row<typeof BLOB_USE>;

/** The attempt's input is copied from this task inside Postgres. */
export type NewHistory = Omit<HistoryRow, 'input' | 'is_replayed'> & { task: number | null };

/** All that one checkpoint changes. */
export class Writes {
  /** A definition that is stored already is left as it is. */
  readonly definitions: DefinitionRow[] = [];
  readonly newRuns: NewRun[] = [];
  /** New runs that are stored with their first checkpoint. */
  readonly startedRuns: (OpenRun & Pick<RunRow, 'output'>)[] = [];
  readonly runs: (OpenRun & Pick<RunRow, 'output'>)[] = [];
  /** Runs of which only the columns that every step changes are written. */
  readonly steppedRuns: OpenRun[] = [];
  readonly changes: ChangesRow[] = [];
  /** Runs whose changes, as they were stored before, are no longer needed. */
  readonly outdated: { run: string }[] = [];
  readonly newTasks: TaskRow[] = [];
  /** The worker for which `successors` are claimed, if there are any. */
  readonly claimant: NewClaimant[] = [];
  readonly successors: Successor[] = [];
  readonly tasks: OpenTask[] = [];
  readonly doneTasks: TaskKey[] = [];
  /** Runs that have ended: whatever tasks they still have are removed. */
  readonly endedRuns: { run: string }[] = [];
  readonly newSlots: SlotRow[] = [];
  readonly history: NewHistory[] = [];
  /** The attempts of items in batches, which had no tasks. */
  readonly batchedHistory: Omit<HistoryRow, 'is_replayed'>[] = [];
  readonly logs: LogRow[] = [];
  readonly notes: NoteRow[] = [];
  readonly keptVariables: KeptVariablesRow[] = [];
  /** None of them may be among `items`, whose update would not see it. */
  newItems: readonly NewItem[] = [];
  items: readonly ItemUpdate[] = [];
  /** Values that come into a run without a row in the history. They are not stored, but their files are noted. */
  readonly arrivals: { run: string; json: Json }[] = [];
  /** `write` fills this in from the files that the other lists refer to. */
  blobUses: readonly BlobUse[] = [];
}

const BLOB_USE = omit(TABLES.blob_uses, 'at');
const HISTORY = omit(TABLES.history, 'input', 'is_replayed');

type Statement = (source: RawBuilder<unknown>) => RawBuilder<unknown>;

interface Part {
  readonly columns: Columns<Record<string, unknown>>;
  readonly statement: Statement;
}

const inserting = (table: TableName, columns: Part['columns']): Part => ({
  columns,
  statement: (source) => insertFrom(table, columns, source),
});

const updating = (table: TableName, keys: Part['columns'], columns: Part['columns']): Part => ({
  columns: { ...keys, ...columns },
  statement: (source) => updateFrom(table, keys, columns, source),
});

const emptying = (table: TableName, counter: string): Part => ({
  columns: { run: uuid },
  statement: (source) => sql`
    delete from stepwell.${sql.raw(table)} where run = any(array(select run from ${source})) and ${anyValueOf(counter)}`,
});

/** How each list of `Writes` is stored. */
export const PARTS: { readonly [Name in Exclude<keyof Writes, 'arrivals'>]: Part } = {
  definitions: {
    columns: TABLES.definitions,
    statement: (source) => sql`${insertFrom('definitions', TABLES.definitions, source)} on conflict do nothing`,
  },
  newRuns: inserting('runs', NEW_RUN),
  startedRuns: inserting('runs', STARTED_RUN),
  runs: updating('runs', { key: uuid }, CHECKPOINTED_RUN),
  steppedRuns: updating('runs', { key: uuid }, STEPPED_RUN),
  changes: inserting('run_changes', TABLES.run_changes),
  outdated: emptying('run_changes', 'version'),
  newTasks: inserting('tasks', omit(TABLES.tasks, 'place')),
  claimant: { columns: CLAIMANT, statement: claimantFrom },
  successors: { columns: SUCCESSOR, statement: successorsFrom },
  tasks: updating('tasks', TASK_KEY, CHECKPOINTED_TASK),
  doneTasks: {
    columns: TASK_KEY,
    statement: (source) => sql`
      delete from stepwell.tasks as stored using ${source} where (stored.run, stored.id) = (given.run, given.id)`,
  },
  endedRuns: emptying('tasks', 'id'),
  newSlots: inserting('slots', NEW_SLOT),
  newItems: inserting('items', NEW_ITEM),
  items: { columns: ITEM_UPDATE, statement: itemUpdates },
  blobUses: {
    columns: BLOB_USE,
    statement: (source) =>
      sql`${insertFrom('blob_uses', BLOB_USE, source)} on conflict (run, blob) do update set at = now()`,
  },
  keptVariables: inserting('kept_variables', TABLES.kept_variables),
  batchedHistory: inserting('history', omit(TABLES.history, 'is_replayed')),
  logs: inserting('logs', TABLES.logs),
  notes: inserting('notes', TABLES.notes),
  history: {
    columns: { ...HISTORY, task: bigint },
    statement: (source) => sql`
      insert into stepwell.history (${names(HISTORY)}, input)
      select ${names(HISTORY, 'given')}, (select args from stepwell.tasks where (run, id) = (given.run, given.task))
      from ${source}`,
  },
};
