import { sql } from 'kysely';
import { listLiveProcesses } from '../fleet/processes.ts';
import { lockMigrations } from '../migrations/fence.ts';
import { applyMigrations, SCHEMA_VERSION } from '../migrations/migrate.ts';
import { readInstallationId } from '../sql/server.ts';
import type { Db } from '../tables/index.ts';
import { listTables, settleSession } from './catalog.ts';
import { damaged, FORMAT, readLines, TransferError, type Transferred } from './format.ts';
import { loadLines, parseLine } from './load.ts';

/** What a scheduler writes merely by starting and writes again from the workspace's files, and a key that nothing has used. */
const PUBLISHED = [
  'definitions',
  'workflows',
  'triggers',
  'pools',
  'files',
  'folders',
  'builds',
  'active_layer',
  'seal_key',
];

/** Fills an empty database from an export, in one transaction. A process counts as gone after `silentMs`. */
export async function importDatabase(db: Db, file: string, silentMs: number): Promise<Transferred> {
  const lines = readLines(file);
  try {
    const schema = readHeader(file, (await lines.next()).value ?? '');
    return await db.transaction().execute(async (transaction) => {
      await settleSession(transaction);
      await lockEmpty(transaction, silentMs);
      if (schema < SCHEMA_VERSION) await goBackTo(transaction, schema);
      const tables = await listTables(transaction);
      const names = tables.map(({ name }) => sql.id('stepwell', name));
      await sql`truncate ${sql.join(names)}`.execute(transaction);
      // Triggers would count items a second time, and announce old endings anew.
      for (const name of names) await sql`alter table ${name} disable trigger user`.execute(transaction);
      const moved = await loadLines(transaction, file, tables, lines);
      for (const name of names) await sql`alter table ${name} enable trigger user`.execute(transaction);
      await applyMigrations(transaction);
      return moved;
    });
  } finally {
    await lines.return();
  }
}

/** Gives the file's schema version. */
function readHeader(file: string, line: string): number {
  const { version, schema } = parseLine(file, line) as Record<string, number | undefined>;
  if (!version || !schema || !Number.isInteger(schema) || schema < 1) throw damaged(file, 'it names no version');
  if (version === FORMAT.version && schema <= SCHEMA_VERSION) return schema;
  throw new TransferError(
    `${file} is from a newer Stepwell: it has format ${version} and schema version ${schema}, and this one knows only ${FORMAT.version} and ${SCHEMA_VERSION}. Upgrade Stepwell.`,
  );
}

async function lockEmpty(db: Db, silentMs: number): Promise<void> {
  const tables = (await listTables(db)).map(({ name }) => name);
  const check = async (): Promise<void> => {
    for (const name of tables.filter((table) => !PUBLISHED.includes(table))) {
      // Someone may have signed in to look at the empty database.
      const isData = name === 'audit' ? sql`workflow is not null` : sql`true`;
      if ((await sql`select from ${sql.id('stepwell', name)} where ${isData} limit 1`.execute(db)).rows.length > 0)
        throw new TransferError(`The database already has data (in its table "${name}"). Import into an empty one.`);
    }
    const [live] = await listLiveProcesses(db, silentMs);
    if (live) throw new TransferError(`A ${live.role} is running on this database. Stop it before you import.`);
  };
  // First without the locks, so that a mistake does not hold up a database that is at work.
  await check();
  await lockMigrations(db);
  await sql`lock table ${sql.join([...tables, 'processes'].map((name) => sql.id('stepwell', name)))}`.execute(db);
  await check();
}

/** Makes the schema as it was at that version, so that the rows go through the same migrations as any database's. */
async function goBackTo(db: Db, version: number): Promise<void> {
  const id = await readInstallationId(db);
  // The schema itself stays, because its owner may lack the right to create it again.
  const { rows } = await sql<{ statement: string }>`
    select format('drop %s if exists %s cascade', type, identity) as statement
    from pg_depend, pg_identify_object(classid, objid, 0)
    where (refclassid, refobjid, deptype) = ('pg_namespace'::regclass, 'stepwell'::regnamespace, 'n')
    order by type <> 'table'`.execute(db);
  for (const { statement } of rows) await sql.raw(statement).execute(db);
  await applyMigrations(db, version);
  await db.updateTable('stepwell.installation').set({ id }).execute();
}
