import { type RawBuilder, sql } from 'kysely';
import { isLockTimeout } from '../connection/errors.ts';
import type { Db } from '../tables/index.ts';
import { isPrunable } from './runs.ts';
import { countRows, deleteSome, type PruneScope } from './scope.ts';

const RECEIPTS_AT_ONCE = 5000;
const DEFINITIONS_AT_ONCE = 200;

/** However short the retention, a sender has a week to repeat an event without its firing twice. */
const isOldReceipt = ({ before }: PruneScope): RawBuilder<boolean> =>
  sql`at < least(${before}, now() - interval '7 days')`;

/** Starts, signals and events come by the million. Every other entry of the audit list is kept for good. */
const isOldRoutine = ({ before }: PruneScope): RawBuilder<boolean> => sql`
  action in ('start', 'signal', 'late signal', 'event') and at < ${before}
  and (action = 'event' or not exists (select from stepwell.runs where runs.id = subject))`;

/** A broken file's last good version is named only in its entries. */
const IS_UNPUBLISHED = sql`hash not in (
  select definition from stepwell.workflows
  union select definition from stepwell.triggers where definition is not null
  union select definition from stepwell.pools where definition is not null
  union select definition from stepwell.gatherings
  union select (regexp_matches(entries::text, '"([0-9a-f]{64})"', 'g'))[1] from stepwell.files
  union select (regexp_matches(workflows::text, '"([0-9a-f]{64})"', 'g'))[1] from stepwell.builds
)`;
/** `min` makes this one index look-up. `exists` would scan the runs where they share few definitions. */
const IS_UNUSED = sql`
  ${IS_UNPUBLISHED} and hash is distinct from (select min(definition) from stepwell.runs where definition >= hash)`;

/** Counts the old rows that belong to no workflow. A definition counts if it is unused once the old runs have gone. */
export async function countOldShared(db: Db, scope: PruneScope): Promise<{ receipts: number; definitions: number }> {
  const definitions = sql`
    stepwell.definitions where ${IS_UNPUBLISHED} and (
      select true from stepwell.runs as head where not (${isPrunable(scope)})
        and head.key in (select root from stepwell.runs where definition = hash) limit 1
    ) is null`;
  return {
    receipts: await countRows(db, sql`stepwell.event_receipts where ${isOldReceipt(scope)}`),
    definitions: await countRows(db, definitions),
  };
}

export async function* pruneShared(db: Db, scope: PruneScope): AsyncGenerator<Record<string, number>> {
  for (let count = RECEIPTS_AT_ONCE; count === RECEIPTS_AT_ONCE; ) {
    count = await deleteSome(db, 'event_receipts', isOldReceipt(scope), RECEIPTS_AT_ONCE);
    yield { receipts: count };
  }
  while ((await deleteSome(db, 'audit', isOldRoutine(scope), RECEIPTS_AT_ONCE)) > 0) yield {};
  const isOldBulk = sql`finished_at < ${scope.before}`;
  const ofOldBulks = sql`bulk = any(array(select id from stepwell.bulks where ${isOldBulk}))`;
  while ((await deleteSome(db, 'bulk_entries', ofOldBulks, RECEIPTS_AT_ONCE)) > 0) yield {};
  await deleteSome(
    db,
    'bulks',
    sql`${isOldBulk} and not exists (select from stepwell.bulk_entries where bulk = id)`,
    RECEIPTS_AT_ONCE,
  );
  const isOldBuild = sql`not is_current and published_at < ${scope.before} and not exists (
    select from stepwell.definitions
    where build = builds.name and hash = (select min(definition) from stepwell.runs where definition >= hash)
  ) and not exists (select from stepwell.processes where '~' || builds.name = any(queues))`;
  await deleteSome(db, 'builds', isOldBuild, DEFINITIONS_AT_ONCE);
  for (let count = DEFINITIONS_AT_ONCE; count === DEFINITIONS_AT_ONCE; ) {
    count = await deleteDefinitions(db);
    yield { definitions: count };
  }
}

/**
 * A transaction that is about to use a definition has saved it, or read its hash from one of these tables, so locking them
 * waits for every such transaction. If the locks are not had quickly, the definitions stay until the next pruning.
 */
async function deleteDefinitions(db: Db): Promise<number> {
  if ((await sql`select from stepwell.definitions where ${IS_UNUSED} limit 1`.execute(db)).rows.length === 0) return 0;
  try {
    return await db.transaction().execute(async (transaction) => {
      await sql`
        set local lock_timeout = '150ms';
        lock table stepwell.triggers, stepwell.pools, stepwell.files, stepwell.gatherings, stepwell.workflows, stepwell.definitions
      `.execute(transaction);
      return deleteSome(transaction, 'definitions', IS_UNUSED, DEFINITIONS_AT_ONCE);
    });
  } catch (error) {
    if (isLockTimeout(error)) return 0;
    throw error;
  }
}
