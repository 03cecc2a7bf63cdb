import { type RawBuilder, sql } from 'kysely';
import { ITEM_UPDATE, type ItemUpdate, itemUpdates } from '../ledger/item-writes.ts';
import { anyValueOf } from '../sql/conditions.ts';
import { type Columns, insertFrom, names, updateFrom } from '../sql/rows.ts';
import type {
  BlobUse,
  ChangesRow,
  DefinitionRow,
  HistoryRow,
  KeptVariablesRow,
  LogRow,
  NoteRow,
  RunRow,
  SlotRow,
  TaskRow,
} from '../tables/index.ts';
import { TASK_KEY, type TaskKey } from '../tasks/tasks.ts';
import type { OpenRun, OpenTask } from './read.ts';

export type NewRun = Pick<RunRow, keyof typeof NEW_RUN>;

/** The attempt's input is copied from this task inside Postgres. */
export type NewHistory = Omit<HistoryRow, 'input' | 'is_replayed'> & { task: number | null };

/** All that one checkpoint changes. */
export class Writes {
  /** Those that are stored already stay as they are. */
  readonly definitions: DefinitionRow[] = [];
  readonly newRuns: NewRun[] = [];
  /** New runs that are stored with their first checkpoint. */
  readonly startedRuns: (OpenRun & Pick<RunRow, 'output'>)[] = [];
  readonly runs: (OpenRun & Pick<RunRow, 'output'>)[] = [];
  readonly changes: ChangesRow[] = [];
  /** Runs whose changes, as they were stored before, are no longer needed. */
  readonly outdated: { run: string }[] = [];
  readonly newTasks: TaskRow[] = [];
  readonly tasks: OpenTask[] = [];
  readonly doneTasks: TaskKey[] = [];
  /** Runs that have ended: whatever tasks they still have are removed. */
  readonly endedRuns: { run: string }[] = [];
  readonly newSlots: SlotRow[] = [];
  readonly history: NewHistory[] = [];
  readonly logs: LogRow[] = [];
  readonly notes: NoteRow[] = [];
  readonly keptVariables: KeptVariablesRow[] = [];
  items: readonly ItemUpdate[] = [];
  /** `write` finds these in the others. */
  blobUses: readonly BlobUse[] = [];
}

const NEW_RUN = {
  key: 'uuid',
  id: 'text',
  root: 'uuid',
  parent: 'uuid',
  parent_task: 'bigint',
  depth: 'integer',
  queue: 'text',
  workflow: 'text',
  definition: 'text',
  status: 'text',
  options: 'json',
  inputs: 'json',
  error: 'json',
  finished_at: 'timestamptz',
} as const;

const RUN = {
  queue: 'text',
  definition: 'text',
  status: 'text',
  is_cancelling: 'boolean',
  version: 'integer',
  snapshot_bytes: 'bigint',
  changes_bytes: 'bigint',
  last_entry: 'bigint',
  started_at: 'timestamptz',
  finished_at: 'timestamptz',
  progress: 'json',
  unseen: 'json',
  error: 'json',
  output: 'json',
};

const TASK = {
  kind: 'text',
  state: 'text',
  queue: 'text',
  attempt: 'integer',
  crashes: 'integer',
  delivery: 'integer',
  due_at: 'timestamptz',
  started_at: 'timestamptz',
  worker: 'uuid',
  claim: 'text',
  is_cancelled: 'boolean',
  child: 'uuid',
  wait: 'text',
  has_turn: 'boolean',
};

const NEW_TASK = {
  ...TASK_KEY,
  ...TASK,
  root: 'uuid',
  workflow: 'text',
  created_at: 'timestamptz',
  priority: 'integer',
  path: 'text',
  item: 'text',
  item_id: 'bigint',
  key_task: 'bigint',
  action: 'text',
  timeout_ms: 'bigint',
  at_most_once: 'boolean',
  throttle: 'text',
  throttle_ms: 'float8',
  args: 'json',
};

const DEFINITION = { hash: 'text', file: 'json', source: 'json', program: 'json' };
const CHANGES = { run: 'uuid', version: 'integer', is_snapshot: 'boolean', changes: 'json', excerpts: 'json' };
const SLOT = { run: 'uuid', root: 'uuid', key: 'text', capacity: 'integer', priority: 'integer' };
const ENTRY = { run: 'uuid', entry: 'bigint', path: 'text', item: 'text' };
const KEPT = { run: 'uuid', entry: 'bigint', path: 'text', variables: 'json', excerpts: 'json' };
const BLOB_USE = { run: 'uuid', blob: 'uuid' };
const LOG = { ...ENTRY, at: 'timestamptz', level: 'text', message: 'json' };

const HISTORY = {
  ...ENTRY,
  item_id: 'bigint',
  status: 'text',
  attempt: 'integer',
  count: 'bigint',
  started_at: 'timestamptz',
  finished_at: 'timestamptz',
  error: 'json',
  output: 'json',
  facts: 'json',
};

const NOTE = {
  run: 'uuid',
  entry: 'bigint',
  kind: 'text',
  item_id: 'bigint',
  path: 'text',
  is_applied: 'boolean',
  facts: 'json',
};

type Statement = (source: RawBuilder<unknown>) => RawBuilder<unknown>;

interface Part {
  readonly columns: Columns<Record<string, unknown>>;
  readonly statement: Statement;
}

const inserting = (table: string, columns: Part['columns']): Part => ({
  columns,
  statement: (source) => insertFrom(`stepwell.${table}`, columns, source),
});

const updating = (table: string, keys: Part['columns'], columns: Part['columns']): Part => ({
  columns: { ...keys, ...columns },
  statement: (source) => updateFrom(`stepwell.${table}`, keys, columns, source),
});

const emptying = (table: string, counter: string): Part => ({
  columns: { run: 'uuid' },
  statement: (source) => sql`
    delete from stepwell.${sql.raw(table)} where run = any(array(select run from ${source})) and ${anyValueOf(counter)}`,
});

/** How each list of `Writes` is stored. */
export const PARTS: { readonly [Name in keyof Writes]: Part } = {
  definitions: {
    columns: DEFINITION,
    statement: (source) => sql`${insertFrom('stepwell.definitions', DEFINITION, source)} on conflict do nothing`,
  },
  newRuns: inserting('runs', NEW_RUN),
  startedRuns: inserting('runs', { ...NEW_RUN, ...RUN, created_at: 'timestamptz' }),
  runs: updating('runs', { key: 'uuid' }, RUN),
  changes: inserting('run_changes', CHANGES),
  outdated: emptying('run_changes', 'version'),
  newTasks: inserting('tasks', NEW_TASK),
  tasks: updating('tasks', TASK_KEY, TASK),
  doneTasks: {
    columns: TASK_KEY,
    statement: (source) => sql`
      delete from stepwell.tasks as stored using ${source} where (stored.run, stored.id) = (given.run, given.id)`,
  },
  endedRuns: emptying('tasks', 'id'),
  newSlots: inserting('slots', SLOT),
  items: { columns: ITEM_UPDATE, statement: itemUpdates },
  blobUses: {
    columns: BLOB_USE,
    statement: (source) =>
      sql`${insertFrom('stepwell.blob_uses', BLOB_USE, source)} on conflict (run, blob) do update set at = now()`,
  },
  keptVariables: inserting('kept_variables', KEPT),
  logs: inserting('logs', LOG),
  notes: inserting('notes', NOTE),
  history: {
    columns: { ...HISTORY, task: 'bigint' },
    statement: (source) => sql`
      insert into stepwell.history (${names(HISTORY)}, input)
      select ${names(HISTORY, 'given')}, (select args from stepwell.tasks where (run, id) = (given.run, given.task))
      from ${source}`,
  },
};
