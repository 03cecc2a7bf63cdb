import { sql } from 'kysely';
import type { Db, Json } from '../tables/index.ts';

const BYTES_AT_ONCE = 8 * 1024 * 1024;

/** The results of the first of these items, as many as fit a few megabytes but at least one. */
export async function readItemResults(db: Db, run: string, ids: readonly number[]): Promise<Json[]> {
  const { rows } = await sql<{ result: Json | null }>`
    select result from (
      select place, result, sum(pg_column_size(result) * case when pg_column_compression(result) is null then 1 else 10 end)
        over (order by place rows between unbounded preceding and 1 preceding) as before
      from unnest(${ids}::bigint[]) with ordinality as wanted (id, place)
      left join lateral (select result from stepwell.items where (run, id) = (${run}, wanted.id) offset 0) as item on true
    ) as sized where coalesce(before, 0) < ${BYTES_AT_ONCE} order by place`.execute(db);
  return rows.map(({ result }) => result ?? 'null');
}
