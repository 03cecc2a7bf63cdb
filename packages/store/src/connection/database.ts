import type { PgPool } from 'bullmq';
import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import { LRUCache } from 'lru-cache';
import pg from 'pg';
import type { Db, Tables } from '../tables/index.ts';
import { classify, DatabaseUnavailable } from './errors.ts';

/** Postgres, wherever it runs. */
export interface Database {
  readonly db: Db;
  /** Connections for BullMQ's Postgres backend. Its commits need not be synced: lost jobs are added again. */
  readonly queuePool: PgPool;
  /** This process is the only one that has the database open. */
  readonly isEmbedded: boolean;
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

/** Kysely over a pool, with errors classified. `where` names the database in messages, without its password. */
export function createDb(connect: () => Promise<Connection>, where: string): Db {
  const guard = async (): Promise<PostgresPoolClient> => {
    const connection = await connect().catch((error) => Promise.reject(classify(error, where)));
    let lost: unknown;
    const query = async (text: string, values: unknown[]): Promise<unknown> => {
      // A connection that timed out may still be inside its statement, and a rollback would wait behind that.
      if (lost) throw lost;
      try {
        return await connection.query(text, values);
      } catch (cause) {
        const error = classify(cause, where);
        if (error instanceof DatabaseUnavailable) lost = error;
        throw error;
      }
    };
    return { query, release: () => connection.release(lost !== undefined) } as PostgresPoolClient;
  };
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect: guard, end: async () => {} } }) });
}
