import { sql } from 'kysely';
import { isLockTimeout, StoreError, Superseded } from '../connection/errors.ts';
import type { Db } from '../tables/index.ts';
import { ENGINE } from './001-engine.ts';
import { LEDGER } from './002-ledger.ts';
import { ENTITIES } from './003-entities.ts';
import { DOCUMENTS } from './004-documents.ts';
import { GATES } from './005-gates.ts';
import { SEARCH } from './006-search.ts';
import { QUEUES } from './007-queues.ts';
import { ENDINGS } from './008-endings.ts';
import { APPROVERS } from './009-approvers.ts';
import { TRACKING } from './010-tracking.ts';
import { LAYERS } from './011-layers.ts';
import { STEP_STARTS } from './012-step-starts.ts';
import { RETENTION } from './013-retention.ts';
import { REPLAY } from './014-replay.ts';
import { VALUES } from './015-values.ts';
import { TRIMMING } from './016-trimming.ts';
import { LINES } from './017-lines.ts';
import { EXCERPTS } from './018-excerpts.ts';
import { RUN_KINDS } from './019-run-kinds.ts';
import { ROWS } from './020-rows.ts';
import { SHAPING } from './021-shaping.ts';
import { SIGN_INS } from './022-sign-ins.ts';
import { ACCESS } from './023-access.ts';
import { FINDING } from './024-finding.ts';
import { PAUSES } from './025-pauses.ts';
import { BULKS } from './026-bulks.ts';
import { CODE } from './027-code.ts';
import { CONSOLE } from './028-console.ts';
import { OVERVIEW } from './029-overview.ts';
import { checkNoneUnfenced, endMarkedConnections, lockMigrations } from './fence.ts';

/** Version N is the first N of these. A released migration never changes. */
const MIGRATIONS: readonly string[] = [
  ENGINE,
  LEDGER,
  ENTITIES,
  DOCUMENTS,
  GATES,
  SEARCH,
  QUEUES,
  ENDINGS,
  APPROVERS,
  TRACKING,
  LAYERS,
  STEP_STARTS,
  RETENTION,
  REPLAY,
  VALUES,
  TRIMMING,
  LINES,
  EXCERPTS,
  RUN_KINDS,
  ROWS,
  SHAPING,
  SIGN_INS,
  ACCESS,
  FINDING,
  PAUSES,
  BULKS,
  CODE,
  CONSOLE,
  OVERVIEW,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** While a migration waits for a table, so does every other statement on that table. */
const LOCK_TIMEOUT = '30s';

/**
 * Brings the schema up to date in one transaction. Of processes that start together, one migrates and the rest wait.
 * `isShared` says that other processes can reach the database.
 */
export async function migrate(db: Db, isShared: boolean): Promise<void> {
  if ((await readVersion(db)) === MIGRATIONS.length) return;
  const migrated = db.transaction().execute(async (transaction) => {
    await lockMigrations(transaction);
    const version = await readVersion(transaction);
    if (version === MIGRATIONS.length) return;
    if (isShared) await checkNoneUnfenced(transaction, version);
    await endMarkedConnections(transaction);
    await sql`set local lock_timeout = ${sql.lit(LOCK_TIMEOUT)}`.execute(transaction);
    await applyMigrations(transaction);
  });
  await migrated.catch((error) => {
    if (!isLockTimeout(error)) throw error;
    throw new StoreError(
      `Another connection, such as a backup's, has held one of Stepwell's tables for ${LOCK_TIMEOUT}, so the database has not been migrated. Start again once it has ended.`,
    );
  });
}

/** Call it inside a transaction that holds the migrations' lock. */
export async function applyMigrations(db: Db, upTo = SCHEMA_VERSION): Promise<void> {
  // `if not exists` would need the right to create schemas, which the owner of this one may lack.
  await sql`
    do $$ begin if to_regnamespace('stepwell') is null then create schema stepwell; end if; end $$;
    create table if not exists stepwell.migrations (version integer primary key, applied_at timestamptz default now())
  `.execute(db);
  const current = await readVersion(db);
  for (const [index, statements] of MIGRATIONS.slice(current, upTo).entries()) {
    await sql.raw(statements).execute(db);
    await db
      .insertInto('stepwell.migrations')
      .values({ version: current + index + 1 })
      .execute();
  }
}

export async function readVersion(db: Db): Promise<number> {
  const table = await sql<{ encoding: string; exists: boolean }>`
    select current_setting('server_encoding') as encoding, to_regclass('stepwell.migrations') is not null as exists
  `.execute(db);
  const { encoding, exists } = table.rows[0] ?? {};
  if (encoding !== 'UTF8') throw new StoreError(`The database's encoding is ${encoding}, and Stepwell needs UTF8.`);
  if (!exists) return 0;

  const latest = db.selectFrom('stepwell.migrations').select(({ fn }) => fn.max('version').as('version'));
  const version = (await latest.executeTakeFirst())?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new Superseded(
    `The database is at schema version ${version}, and this Stepwell knows only ${MIGRATIONS.length}: upgrade Stepwell.`,
  );
}
