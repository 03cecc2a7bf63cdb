import { type RawBuilder, sql } from 'kysely';
import { matching } from '../sql/conditions.ts';
import type { Db, Json, TrackedScope } from '../tables/index.ts';
import { TROUBLES } from './items.ts';

export const TRACKED_ATTENTION_KINDS = [
  'expired_lease',
  'dead_item',
  'failed_item',
  'retry_ready',
  'failed_run',
] as const;

export interface TrackedAttentionRow {
  kind: (typeof TRACKED_ATTENTION_KINDS)[number];
  workflow: string;
  run: string | null;
  item: string | null;
  key: string | null;
  stage: string | null;
  state: string;
  at: Date;
  last_error: Json | null;
}

/** By kind, and newest first within one. */
export async function listTrackedAttention(
  db: Db,
  { workflow, run }: TrackedScope,
  limit: number,
): Promise<TrackedAttentionRow[]> {
  const items = (kind: TrackedAttentionRow['kind'], at: string, test: RawBuilder<unknown>): RawBuilder<unknown> => sql`(
    select ${sql.lit(kind)} as kind, workflow, run, id as item, key, stage, state, ${sql.ref(at)} as at, last_error
    from stepwell.tracked_items where ${matching({ workflow, run })} and ${test} order by at desc limit ${limit})`;
  const { rows } = await sql<TrackedAttentionRow>`
    select * from (
      ${items('expired_lease', 'lease_expires_at', TROUBLES.expired_lease)}
      union all ${items('dead_item', 'updated_at', sql`state = 'dead'`)}
      union all ${items('failed_item', 'updated_at', sql`state = 'failed'`)}
      union all ${items('retry_ready', 'updated_at', TROUBLES.retry_due)}
      union all (
        select 'failed_run', workflow, id, null, null, null, status, finished_at, last_error from stepwell.tracked_runs
        where ${matching({ workflow, id: run })} and status = 'failed' order by finished_at desc limit ${limit}
      )
    ) as found order by array_position(${TRACKED_ATTENTION_KINDS}::text[], kind), at desc limit ${limit}`.execute(db);
  return rows;
}
