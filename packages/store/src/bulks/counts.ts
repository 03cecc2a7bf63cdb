// Counts that are kept, so that a bulk action which confirms one takes no run that has come to match since.
import { sql } from 'kysely';
import { matchesOf, type RunFilter } from '../runs/filter.ts';
import type { BulkCount } from '../tables/bulks.ts';
import type { Db } from '../tables/index.ts';

const IS_FRESH = sql<boolean>`counted_at > now() - interval '1h'`;

/** Keeps the keys of the runs that the filter chooses, and gives how many they are. */
export async function addCount(db: Db, count: BulkCount, filter: RunFilter | undefined): Promise<number> {
  const { id, subject, definitions, counted_at } = count;
  const { rows } = await sql<{ total: number }>`
    with expired as (
      delete from stepwell.bulk_counts
      where id in (select id from stepwell.bulk_counts where not ${IS_FRESH} for update skip locked)
    )
    insert into stepwell.bulk_counts (id, subject, definitions, counted_at, runs)
    values (${id}, ${subject}, ${definitions}, ${counted_at}, ${filter ? sql`array(select key from ${matchesOf(filter)})` : sql`'{}'`})
    returning cardinality(runs) as total`.execute(db);
  return rows[0]?.total ?? 0;
}

export function findCount(db: Db, id: string): Promise<BulkCount | undefined> {
  const counts = db.selectFrom('stepwell.bulk_counts').select(['id', 'subject', 'definitions', 'counted_at']);
  return counts.where('id', '=', id).where(IS_FRESH).executeTakeFirst();
}
