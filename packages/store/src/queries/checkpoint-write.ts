import { type RawBuilder, sql } from 'kysely';
import type {
  ChangesRow,
  Db,
  DefinitionRow,
  HistoryRow,
  KeptVariablesRow,
  LogRow,
  RunRow,
  SlotRow,
  TaskRow,
} from '../tables.ts';
import type { OpenRun, OpenTask } from './checkpoint-read.ts';
import { ITEM_UPDATE, type ItemUpdate, itemUpdates } from './item-writes.ts';
import { anyValueOf, type Columns, givenLater, insertFrom, names, Prepared, parametersOf, updateFrom } from './rows.ts';
import { type ClaimedTask, TASK_KEY, type TaskKey } from './tasks.ts';

export type NewRun = Pick<RunRow, keyof typeof NEW_RUN>;

/** The attempt's input is copied from this task inside Postgres. */
export type NewHistory = Omit<HistoryRow, 'input'> & { task: number | null };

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
  readonly keptVariables: KeptVariablesRow[] = [];
  items: readonly ItemUpdate[] = [];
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
const CHANGES = { run: 'uuid', version: 'integer', is_snapshot: 'boolean', changes: 'json' };
const SLOT = { run: 'uuid', root: 'uuid', key: 'text', capacity: 'integer', priority: 'integer' };
const ENTRY = { run: 'uuid', entry: 'bigint', path: 'text', item: 'text' };
const KEPT = { run: 'uuid', entry: 'bigint', path: 'text', variables: 'json' };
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

const PARTS: { readonly [Name in keyof Writes]: Part } = {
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
  keptVariables: inserting('kept_variables', KEPT),
  logs: inserting('logs', LOG),
  history: {
    columns: { ...HISTORY, task: 'bigint' },
    statement: (source) => sql`
      insert into stepwell.history (${names(HISTORY)}, input)
      select ${names(HISTORY, 'given')}, (select args from stepwell.tasks where (run, id) = (given.run, given.task))
      from ${source}`,
  },
};
const PART_NAMES = Object.keys(PARTS) as (keyof Writes)[];

/** What a checkpoint that took no lock has assumed: these claims hold, their root runs are at these revisions, and it is about `now`. */
export interface Premise {
  readonly claims: readonly Pick<ClaimedTask, keyof typeof CLAIM>[];
  readonly now: Date;
}

const CLAIM = { run: 'uuid', id: 'bigint', claim: 'text', revision: 'xid' };

/** It locks the runs, but waits for none: whoever holds one is about to change it. */
const PREMISE = sql`
  premise as materialized (
    select count(stored.*) = count(*) and clock_timestamp() - ${null}::timestamptz between '-1s' and '1s' as holds
    from ${givenLater(CLAIM)} left join lateral (
      select true from stepwell.runs where key = given.run and xmin = given.revision
        and given.claim = (select claim from stepwell.tasks where (run, id) = (given.run, given.id))
      for no key update skip locked
    ) as stored on true
  )`;
const HOLDS = sql`(select holds from premise)`;
const HOLD = new Prepared<{ holds: boolean }>(sql`with ${PREMISE} select holds from premise`);

const premiseParameters = ({ now, claims }: Premise): unknown[] => [now, ...parametersOf(CLAIM, claims)];

/** Says whether the premise holds, and if so keeps its runs locked until the transaction ends. */
export async function holdPremise(db: Db, premise: Premise): Promise<boolean> {
  return (await HOLD.execute(db, premiseParameters(premise)))[0]?.holds === true;
}

const STATEMENTS = new Map<string, Prepared<{ revision: string }>>();

function statementFor(parts: readonly (keyof Writes)[], hasPremise: boolean): Prepared<{ revision: string }> {
  const key = `${hasPremise} ${parts}`;
  const known = STATEMENTS.get(key);
  if (known) return known;
  const condition = hasPremise ? HOLDS : sql`true`;
  const changes = parts.map((name) => {
    const { columns, statement } = PARTS[name];
    return sql`${sql.id(name)} as (${statement(givenLater(columns, condition))})`;
  });
  const prepared = new Prepared<{ revision: string }>(sql`
    with ${sql.join(hasPremise ? [PREMISE, ...changes] : changes)}
    select pg_current_xact_id()::xid as revision where ${condition}`);
  STATEMENTS.set(key, prepared);
  return prepared;
}

/**
 * One statement, however many runs and tasks there are. Its parts all see the tables as they were before it. It gives the
 * revision of the runs that it has written, and writes nothing where a premise does not hold.
 */
export async function write(db: Db, writes: Writes, premise?: Premise): Promise<string | undefined> {
  const parts = PART_NAMES.filter((name) => writes[name].length > 0);
  if (parts.length === 0) return undefined;
  const parameters = premise ? premiseParameters(premise) : [];
  for (const name of parts) parameters.push(...parametersOf<object>(PARTS[name].columns, writes[name]));
  return (await statementFor(parts, premise !== undefined).execute(db, parameters))[0]?.revision;
}
