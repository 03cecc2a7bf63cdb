import { randomUUID } from 'node:crypto';
import type { PgPool } from 'bullmq';
import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import pg from 'pg';
import type { Db, Tables } from '../tables/index.ts';
import { classify, DatabaseUnavailable, type Superseded, unavailable } from './errors.ts';

/** Postgres, wherever it runs. */
export interface Database {
  readonly db: Db;
  /** Connections for BullMQ's Postgres backend. Its commits need not be synced: lost jobs are added again. */
  readonly queuePool: PgPool;
  /** The same connections, for Stepwell's own statements on BullMQ's jobs. */
  readonly jobsDb: Db;
  /** This process is the only one that has the database open. */
  readonly isEmbedded: boolean;
  /** Settles only if a newer Stepwell migrates the database. No statement of this process works from then on. */
  readonly superseded: Promise<Superseded>;
  /** Hears what other processes `notify`, until the database is closed. A message can be missed, so poll behind it. */
  listen(onMessage: (message: string) => void): void;
  close(): Promise<void>;
}

export const CHANNEL = 'stepwell';

const { builtins } = pg.types;

/** Stepwell's `bigint` columns hold counters, which stay far below 2^53. */
export const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(builtins.JSON, String);
TYPES.setTypeParser(builtins.INT8, Number);

/** The rows of a batch share a few times, and reading one costs more than all other columns together. */
const parseTime: (text: string) => Date = pg.types.getTypeParser(builtins.TIMESTAMPTZ);
const TIMES = new LRUCache<string, Date>({ max: 64, memoMethod: (text) => parseTime(text) });
TYPES.setTypeParser(builtins.TIMESTAMPTZ, (text) => TIMES.memo(text));

export interface Connection {
  query(text: string, values?: unknown[]): Promise<unknown>;
  release(destroy?: boolean): void;
}

/** Those in which a statement has failed for lack of room. */
const FULL = new WeakSet<Db>();

/** Kysely over a pool, with errors classified. `where` names the database in messages, without its password. */
export function createDb(connect: () => Promise<Connection>, where: string): Db {
  const guard = async (): Promise<PostgresPoolClient> => {
    const connection = await connect().catch((error) => Promise.reject(unavailable(error, where)));
    let lost: unknown;
    const query = async (text: string, values: unknown[]): Promise<unknown> => {
      // A connection that timed out may still be inside its statement, and a rollback would wait behind that.
      if (lost) throw lost;
      try {
        return await connection.query(text, values);
      } catch (cause) {
        const error = classify(cause, where);
        if (error instanceof DatabaseUnavailable) lost = error;
        if (error instanceof DatabaseUnavailable && error.isFull) FULL.add(db);
        throw error;
      }
    };
    return { query, release: () => connection.release(lost !== undefined) } as PostgresPoolClient;
  };
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect: guard, end: async () => {} } }) });
  return db;
}

/**
 * Rejects unless the database takes writes. A full disk still takes those that fit into pages which it has, so once one has
 * failed for room, a new table has to fit.
 */
export async function checkWritable(db: Db): Promise<void> {
  await sql`update stepwell.installation set id = id where false`.execute(db);
  if (!FULL.has(db)) return;
  const table = sql.id('stepwell', `room_${randomUUID().slice(0, 8)}`);
  await sql`create table ${table} as select generate_series(1, 20000); drop table ${table}`.execute(db);
  FULL.delete(db);
}
