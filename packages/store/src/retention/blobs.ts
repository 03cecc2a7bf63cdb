import { type RawBuilder, sql } from 'kysely';
import { discardDraft } from '../blobs/blobs.ts';
import { HANDLE } from '../checkpoint/blob-uses.ts';
import type { Db } from '../tables/index.ts';
import { isPrunable } from './runs.ts';
import { countRows, type PruneScope } from './scope.ts';

const [FOUND_AT_ONCE, BLOBS_AT_ONCE] = [200_000, 1000];
/** How long an upload has to be given to a run, and a write that has gone silent to go on. */
const GRACE = sql`now() - interval '1 day'`;

/** The columns that can hold a file for a run that has yet to read it. */
const HOLDERS = {
  documents: 'data',
  queue_items: 'data',
  events: 'facts',
  held_events: 'facts',
  gathered_events: 'data',
  rejected_starts: 'variables',
  signals: 'payload',
  progress: 'value',
  decisions: 'details',
  tracked_runs: 'metadata',
  tracked_items: 'metadata',
  tracked_events: 'metadata',
  tracked_artifacts: 'metadata',
  tracked_deliveries: 'delivery',
};

/** The blobs that those columns refer to. Subtract them with `except`: `not in` takes quadratic time once the set outgrows `work_mem`. */
const HELD = sql.join(
  [...Object.entries(HOLDERS), ['signals', 'start'] as const].map(([table, name]) => {
    const json = sql`${sql.id(name)}::text`;
    return sql`select (regexp_matches(${json}, ${HANDLE}, 'g'))[1]::uuid from ${sql.id('stepwell', table)}
      where strpos(${json}, '"$file"') > 0 or strpos(${json}, '"$rows"') > 0`;
  }),
  sql` union `,
);

/** Stored rows refer to it. It goes at the first pruning after they have gone. */
const IS_PART = sql`exists (select from stepwell.blob_parts where part = blobs.id)`;

const WAS_USED = sql`exists (select from stepwell.blob_uses where blob = id and at >= stored_at)`;

/** A blob that no run has used must be older than both `before` and the grace. Pruning one workflow leaves it. */
const isOld = ({ before, workflow }: PruneScope, wasUsed: RawBuilder<unknown>): RawBuilder<boolean> =>
  sql`(${wasUsed} or ${workflow === undefined} and stored_at < least(${before}, ${GRACE}))`;

/** Call it before runs are deleted, since their uses go with them. */
export async function markUsedBlobs(db: Db): Promise<void> {
  await sql`
    update stepwell.blobs set was_used = true
    where id in (select id from stepwell.blobs where not was_used and ${WAS_USED} for update skip locked)`.execute(db);
}

/** Counts the blobs that nothing needs once the old runs have gone. */
export function countOldBlobs(db: Db, scope: PruneScope): Promise<number> {
  return countRows(
    db,
    sql`(select id from stepwell.blobs where ${isOld(scope, sql`was_used or ${WAS_USED}`)} and not exists (
      select from stepwell.blob_uses join stepwell.runs as member on member.key = run
        join stepwell.runs as head on head.key = member.root
      where blob = blobs.id and not (${isPrunable(scope)})
    ) and not ${IS_PART} except (${HELD})) as old`,
  );
}

/** A blob first becomes a draft again, which takes it out of sight at once. What is cut off, the next call finishes. */
export async function* pruneBlobs(db: Db, scope: PruneScope): AsyncGenerator<{ files: number }> {
  const isUnused = sql`${isOld(scope, sql`was_used`)} and not ${IS_PART}
    and not exists (select from stepwell.blob_uses where blob = id)`;
  for (let after: string | null | undefined = null; after !== undefined; ) {
    const { rows }: { rows: { id: string }[] } = await sql<{ id: string }>`
      select id from stepwell.blobs where ${isUnused} and (${after}::uuid is null or id > ${after}::uuid)
      except (${HELD}) order by id limit ${FOUND_AT_ONCE}`.execute(db);
    for (let at = 0; at < rows.length; at += BLOBS_AT_ONCE) {
      const ids = rows.slice(at, at + BLOBS_AT_ONCE).map(({ id }) => id);
      const gone = await sql`
        with gone as (
          delete from stepwell.blobs where id in (
            select id from stepwell.blobs where id = any(${ids}::uuid[]) and ${isUnused} for update skip locked
          ) returning id, size
        ), small as (
          delete from stepwell.blob_chunks where blob in (select id from gone where size < 65536)
        ), parts as (
          delete from stepwell.blob_parts where holder in (select id from gone)
        ), large as (
          insert into stepwell.blob_drafts select id, '-infinity' from gone where size >= 65536
        )
        select id from gone`.execute(db);
      yield { files: gone.rows.length };
    }
    after = rows[FOUND_AT_ONCE - 1]?.id;
  }
  const stale = db.selectFrom('stepwell.blob_drafts').select('id').where('written_at', '<', sql<Date>`${GRACE}`);
  for (const { id } of await stale.execute()) await discardDraft(db, id);
}
