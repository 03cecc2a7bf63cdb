import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

/** All that `read` asks sees one moment. The transaction opens with `begin`, the only way that the embedded session knows. */
export function inSnapshot<T>(db: Db, read: (snapshot: Db) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (transaction) => {
    await sql`set transaction isolation level repeatable read, read only`.execute(transaction);
    return read(transaction);
  });
}
