// A run's history, notes and items, as an onward pass reads and changes them.

import { sql } from 'kysely';
import { anyOf } from '../sql/conditions.ts';
import { given } from '../sql/rows.ts';
import { bigint, boolean, text, uuid } from '../tables/columns.ts';
import type { Db, HistoryRow, ItemRow, NoteRow } from '../tables/index.ts';

/** What a pass may use: these steps' rows, as far as they stood when it began. */
export interface JournalScope {
  readonly run: string;
  readonly paths: readonly string[];
  readonly until: number;
  readonly entries: number;
}

const IS_LAST_ATTEMPT = sql`attempt is not null and status in ('completed', 'failed', 'cancelled') and not is_replayed`;

export type JournalCall = Pick<HistoryRow, 'entry' | 'item_id' | 'path' | 'facts'> & {
  status: 'completed' | 'failed' | 'cancelled';
  digest: string | null;
};

/**
 * The digest is the machine's: the start of a SHA-256, in Base64 for URLs. Rows with a purpose may be approvals of other steps.
 * A replayed failure at one of `childPaths` counts as cut off, because it still names the child to go on in.
 */
export async function listJournalCalls(
  db: Db,
  { run, paths, until }: JournalScope,
  childPaths: readonly string[],
): Promise<JournalCall[]> {
  const { rows } = await sql<JournalCall>`
    select entry, item_id, path, case when is_replayed then 'cancelled' else status end as status, facts,
      translate(left(encode(sha256(convert_to(input::text, 'UTF8')), 'base64'), 22), '+/', '-_') as digest
    from stepwell.history
    where run = ${run} and entry <= ${until} and (path = any(${paths}::text[]) or strpos(facts::text, '"purpose":') > 0)
      and (${IS_LAST_ATTEMPT} or status = 'failed' and facts is not null and path = any(${childPaths}::text[]))
    order by entry`.execute(db);
  return rows;
}

export async function listJournalNotes(db: Db, { run, paths, until }: JournalScope): Promise<NoteRow[]> {
  const notes = db.selectFrom('stepwell.notes').selectAll().where('run', '=', run).where('path', '=', anyOf(paths));
  return notes
    .where((is) => is('entry', '<=', until).or('is_applied', '=', false))
    .orderBy('entry')
    .execute();
}

export type JournalItem = Omit<ItemRow, 'run' | 'result' | 'trail' | 'cause' | 'is_item' | 'updated_at'> & {
  has_begun: boolean;
};

export async function listJournalItems(db: Db, { run, paths, entries }: JournalScope): Promise<JournalItem[]> {
  const { rows } = await sql<JournalItem>`
    select id, fork, parent, path, within, key, digest, state, stage, attempts, is_given_up, trail <> '' as has_begun,
      case when state = 'dead' then error end as error, case when is_given_up then parked end as parked
    from stepwell.items where run = ${run} and fork < ${entries} and path = any(${paths}::text[]) order by id`.execute(
    db,
  );
  return rows;
}

export type JournalOutcome = Pick<HistoryRow, 'entry' | 'status' | 'error' | 'output'>;

/** The outcomes of these entries, and of the next ones after the first of them, up to about `bytes` but at least one. */
export async function readJournalOutcomes(
  db: Db,
  { run, until }: JournalScope,
  entries: readonly number[],
  { count, bytes }: { count: number; bytes: number },
): Promise<JournalOutcome[]> {
  const first = entries.reduce((least, entry) => Math.min(least, entry));
  const { rows } = await sql<JournalOutcome>`
    with wanted as (
      (select entry from stepwell.history where run = ${run} and entry between ${first} and ${until} and ${IS_LAST_ATTEMPT}
        order by entry limit ${count})
      union select unnest(${entries}::bigint[])
    ), sized as (
      select entry, status, error, output,
        sum(pg_column_size(output) * case when pg_column_compression(output) is null then 1 else 10 end)
          over (order by entry rows between unbounded preceding and 1 preceding) as before
      from wanted, lateral (select status, error, output from stepwell.history where (run, entry) = (${run}, wanted.entry) offset 0) as one
    )
    select entry, status, error, output from sized where coalesce(before, 0) < ${bytes}`.execute(db);
  return rows;
}

/** How much of the history is from before schema version 14, and so lacks facts. Undefined where none is. */
export async function readGap(db: Db, run: string): Promise<{ until: number; isReplayed: boolean } | undefined> {
  const gap = db.selectFrom('stepwell.notes').select('facts').where('run', '=', run).where('entry', '=', -1);
  const { facts } = (await gap.executeTakeFirst()) ?? {};
  return facts === undefined ? undefined : JSON.parse(facts);
}

/** The steps that have lost attempts or notes to trimming. */
export async function listTrimmedPaths(db: Db, run: string): Promise<string[]> {
  return (await db.selectFrom('stepwell.trims').select('paths').where('run', '=', run).executeTakeFirst())?.paths ?? [];
}

export interface AttemptsAt {
  readonly run: string;
  readonly item: number | null;
  readonly path: string;
}

/** Marks each branch's failures as replayed, from its last attempt at the step on. A timeout is one, and a mere cancel is not. */
export async function markReplayed(db: Db, branches: readonly AttemptsAt[]): Promise<void> {
  for (const isRoot of [true, false]) {
    const rows = branches.filter(({ item }) => (item === null) === isRoot);
    if (rows.length === 0) continue;
    const isOwn = (name: string) =>
      sql.raw(`${name}.run = last.run and ${name}.item_id ${isRoot ? 'is null' : '= last.item'}`);
    await sql`
      with lasts as materialized (
        select run, item, path, (
          select max(entry) from stepwell.history as stored
          where ${isOwn('stored')} and stored.path = last.path and (attempt is not null or status = 'failed')
        ) as entry
        from (select * from ${given({ run: uuid, item: bigint, path: text }, rows)}) as last
      ), refusals as (
        delete from stepwell.notes as note using lasts as last
        where ${isOwn('note')} and note.kind = 'refused' and note.path = last.path and note.entry > last.entry
      )
      update stepwell.history as stored set is_replayed = true from lasts as last
      where ${isOwn('stored')} and stored.entry >= last.entry
        and (status = 'failed' or strpos(facts::text, '"expired":') > 0 and status = 'cancelled')`.execute(db);
  }
}

export interface AttemptChange {
  readonly run: string;
  readonly entry: number;
  /** It is given to this branch. Without one, it is marked as replayed. */
  readonly item?: number | null;
}

export async function changeAttempts(db: Db, changes: readonly AttemptChange[]): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map((change) => ({ ...change, is_moved: change.item !== undefined }));
  await sql`
    update stepwell.history as stored
    set item_id = case when is_moved then given.item else item_id end, is_replayed = not is_moved
    from ${given({ run: uuid, entry: bigint, item: bigint, is_moved: boolean }, rows)}
    where (stored.run, stored.entry) = (given.run, given.entry)`.execute(db);
}

/**
 * Prepares a run for an onward pass. The history so far becomes its journal, which is never trimmed. The pass stores the
 * variables after `keptAt` again, and counts the effect-free steps at `paths` again, so their old rows are set aside.
 */
export async function clearForPass(db: Db, run: string, keptAt: number, paths: readonly string[]): Promise<void> {
  await sql`
    insert into stepwell.trims (run, journal_until) select key, last_entry from stepwell.runs where key = ${run}
    on conflict (run) do update set journal_until = excluded.journal_until`.execute(db);
  await db.deleteFrom('stepwell.kept_variables').where('run', '=', run).where('entry', '>', keptAt).execute();
  const replayed = db.updateTable('stepwell.history').set({ is_replayed: true }).where('path', '=', anyOf(paths));
  await replayed
    .where((is) => is.and({ run, is_replayed: false }))
    .where('attempt', 'is', null)
    .execute();
}

export type Passed = Pick<HistoryRow, 'entry' | 'path' | 'item' | 'input' | 'facts'>;

/** The approvals given at the steps `approvals`, with their inputs, and the calls at the steps `children`, oldest first. */
export async function listApprovalsAndChildren(
  db: Db,
  run: string,
  approvals: readonly string[],
  children: readonly string[],
): Promise<Passed[]> {
  const isApproval = sql`path = any(${approvals}::text[]) and status = 'completed'`;
  const { rows } = await sql<Passed>`
    select entry, path, item, facts, case when ${isApproval} then input end as input from stepwell.history
    where run = ${run} and attempt is not null and (${isApproval} or path = any(${children}::text[])) order by entry`.execute(
    db,
  );
  return rows;
}

/** One of these steps whose input, up to the entry `until`, held a number of 16 digits or more. */
export async function findLongNumber(
  db: Db,
  run: string,
  paths: readonly string[],
  until: number,
): Promise<string | undefined> {
  const history = db.selectFrom('stepwell.history').select('path').where('run', '=', run).where('entry', '<=', until);
  const found = history.where('path', '=', anyOf(paths)).where(sql`input::text`, '~', '[0-9][0-9.]{15}');
  return (await found.limit(1).executeTakeFirst())?.path;
}
