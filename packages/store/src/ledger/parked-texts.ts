import { sql } from 'kysely';
import type { Db } from '../tables/index.ts';

/** What is parked of the first of these items, until that comes to `bytes`. It gives at least one, and none is left out between. */
export async function listParkedUpTo(
  db: Db,
  run: string,
  ids: readonly number[],
  bytes: number,
): Promise<Map<number, string | null>> {
  const { rows } = await sql<{ id: number; parked: string | null }>`
    select id, parked from (
      select id, parked, sum(octet_length(parked::text)) over (order by id rows between unbounded preceding and 1 preceding) as before
      from stepwell.items where run = ${run} and id = any(${ids}::bigint[])
    ) as sized
    where coalesce(before, 0) < ${bytes} order by id`.execute(db);
  return new Map(rows.map(({ id, parked }) => [id, parked]));
}
