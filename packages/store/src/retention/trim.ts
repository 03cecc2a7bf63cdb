// Trims the old history and logs of runs that have not ended.
import { type RawBuilder, sql } from 'kysely';
import { excerptedEntries } from '../checkpoint/excerpts.ts';
import { lockFamilies } from '../checkpoint/read.ts';
import type { Db, RunRow } from '../tables/index.ts';
import { ofWorkflow, type PruneScope } from './scope.ts';

/** A run keeps this many of its latest entries at any age, so one that is merely slow loses nothing. */
const KEPT_ENTRIES = 10_000;
/** The family's checkpoints wait for each batch. */
const ENTRIES_AT_ONCE = 1000;

export type LongRun = Pick<RunRow, 'key' | 'root' | 'definition'>;

export interface TrimCounts {
  readonly history: number;
  readonly logs: number;
}

/** The entries after `after`, up to `upTo`. */
interface Span {
  readonly run: string;
  readonly after: number;
  readonly upTo: number;
  readonly journalUntil: number;
  /** As Postgres writes arrays: the attempts whose results the run's variables hold, and those that earlier batches spared for that. */
  readonly held: string;
  readonly spared: string;
}

/** A paused replay does not grow, and may need all that it has done so far. */
const IS_LONG = sql`
  finished_at is null and last_entry - ${KEPT_ENTRIES} > coalesce(trimmed_until, 0)
  and not exists (select from stepwell.tasks where tasks.root = runs.root and kind = 'pause')`;
const WITH_TRIMS = sql`stepwell.runs left join stepwell.trims on trims.run = runs.key`;

export async function listLongRuns(db: Db, scope: PruneScope): Promise<LongRun[]> {
  const { rows } = await sql<LongRun>`
    select key, root, definition from ${WITH_TRIMS}
    where created_at < ${scope.before} and ${IS_LONG}
      and (select ${ofWorkflow(scope, 'head')} from stepwell.runs as head where head.key = runs.root)`.execute(db);
  return rows;
}

/** The next entries that are old, at most `limit` of them. A run that has ended or changed its definition has none. */
async function findSpan(db: Db, { before }: PruneScope, run: LongRun, limit: number | null): Promise<Span | undefined> {
  const isNext = sql`run = span.run and entry > after and entry <= most`;
  const { rows } = await sql<Span>`
    select run, after, "journalUntil", spared, ${excerptedEntries(run.key)}::text as held, least(
      most,
      (select min(entry) - 1 from stepwell.history where ${isNext} and finished_at >= ${before}),
      (select min(entry) - 1 from stepwell.logs where ${isNext} and at >= ${before})
    ) as "upTo"
    from (
      select key as run, coalesce(trimmed_until, 0) as after, coalesce(journal_until, 0) as "journalUntil",
        coalesce(spared, '{}')::text as spared,
        least(last_entry - ${KEPT_ENTRIES}, coalesce(trimmed_until, 0) + ${limit}::bigint) as most
      from ${WITH_TRIMS} where key = ${run.key} and definition = ${run.definition} and ${IS_LONG}
    ) as span`.execute(db);
  return rows.find(({ after, upTo }) => upTo > after);
}

function isIn({ run, after, upTo }: Span): RawBuilder<boolean> {
  return sql`run = ${run} and entry > ${after} and entry <= ${upTo}`;
}

/** The failures of an item that can still be replayed stay, for the replay to mark and for people to read. */
function isSpareAttempt(span: Span, keptPaths: readonly string[]): RawBuilder<boolean> {
  return sql`
    (${isIn(span)} or run = ${span.run} and entry = any(${span.spared}::bigint[])) and entry <> all(${span.held}::bigint[])
    and entry > ${span.journalUntil} and path <> all(${keptPaths}::text[]) and not (
      status = 'failed'
      and (select parked is not null from stepwell.items where (items.run, items.id) = (history.run, item_id)) is true
    )`;
}

export async function countTrimmable(
  db: Db,
  scope: PruneScope,
  run: LongRun,
  keptPaths: readonly string[],
): Promise<TrimCounts> {
  const span = await findSpan(db, scope, run, null);
  if (!span) return { history: 0, logs: 0 };
  const { rows } = await sql<TrimCounts>`
    select (select count(*) from stepwell.history where ${isSpareAttempt(span, keptPaths)}) as history,
      (select count(*) from stepwell.logs where ${isIn(span)}) as logs`.execute(db);
  return rows[0] as TrimCounts;
}

/**
 * Trims one batch, but for the attempts at `keptPaths`, and gives nothing once the run has no more. It holds the lock that
 * a replay takes, so a replay either sees what is gone or has marked its journal first.
 */
export function trimSome(
  db: Db,
  scope: PruneScope,
  run: LongRun,
  keptPaths: readonly string[],
): Promise<TrimCounts | undefined> {
  return db.transaction().execute(async (transaction) => {
    await lockFamilies(transaction, [run.root]);
    const span = await findSpan(transaction, scope, run, ENTRIES_AT_ONCE);
    if (!span) return undefined;
    const counts = await deleteSpan(transaction, span, keptPaths);
    await replaceNotice(transaction, scope, span);
    return counts;
  });
}

/** The deleted attempts are added to the run's totals, and their steps are noted as no longer in the journal. */
async function deleteSpan(db: Db, span: Span, keptPaths: readonly string[]): Promise<TrimCounts> {
  const { rows } = await sql<TrimCounts>`
    with attempts as (
      delete from stepwell.history where ${isSpareAttempt(span, keptPaths)}
      returning run, path, status, is_replayed, count, entry, started_at, finished_at
    ), notes as (
      delete from stepwell.notes where ${isIn(span)} and entry > ${span.journalUntil} and is_applied returning path
    ), lines as (
      delete from stepwell.logs where ${isIn(span)} returning entry
    ), earlier as (
      delete from stepwell.trimmed_totals where run = ${span.run} returning *
    ), totals as (
      insert into stepwell.trimmed_totals
      select run, path, status, is_replayed, sum(count), min(first_entry), min(started_at), max(finished_at)
      from (table earlier union all table attempts) as every group by run, path, status, is_replayed
    ), counts as (
      select (select count(*) from attempts) as history, (select count(*) from lines) as logs
    ), noted as (
      insert into stepwell.trims (run, trimmed_until, history, logs, paths, spared)
      select ${span.run}, ${span.upTo}, history, logs, array(select path from attempts union select path from notes),
        array(select entry from unnest(${span.held}::bigint[]) as entry where entry <= ${span.upTo})
      from counts
      on conflict (run) do update set trimmed_until = excluded.trimmed_until, spared = excluded.spared, history = trims.history + excluded.history,
        logs = trims.logs + excluded.logs, paths = array(select distinct unnest(trims.paths || excluded.paths))
    )
    table counts`.execute(db);
  return rows[0] as TrimCounts;
}

/** The log begins with one line that says what is gone. It is a note, so it is among the run's diagnostics too. */
async function replaceNotice(db: Db, { before }: PruneScope, { run, after, upTo }: Span): Promise<void> {
  await sql`
    with former as (delete from stepwell.logs where run = ${run} and entry = ${after})
    insert into stepwell.logs (run, entry, at, path, level, message)
    select run, ${upTo}, ${before}, '', 'note', to_json(format(
      'This run has been trimmed of its oldest step records (%s) and log lines (%s). The counts of its steps still include them.',
      history, logs
    )) from stepwell.trims where run = ${run} and history + logs > 0`.execute(db);
}
