import type { InboxEntry, Parsed } from '@stepwell/contract';
import { patternOf, pausedSinceCounted, reaches } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { hasRole } from '../access/callers.ts';
import { requireRuns, scopeFor } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { waitingBranchesOf } from '../ledger/waits.ts';
import { type Page, page } from '../pages.ts';
import { describePause, idOfPause } from '../replay/paused.ts';
import { getRun } from '../runs/find.ts';
import { describeDeciders, namesOf, objectionTo, startersOf } from './approvers.ts';

/** What waits for a person: by default only what the caller may decide. A page can therefore be shorter than its limit. */
export async function readInbox(
  { run, item, everyone, cursor, limit }: Parsed<'inbox.list'>,
  context: Context,
): Promise<Page<InboxEntry>> {
  const { engine, caller, asker, scope } = context;
  const { db } = engine;
  if (run !== undefined) await requireRuns(context, [run]);
  const from = run === undefined ? undefined : await getRun(engine, run);
  const deciding = hasRole(caller.role, 'run') ? scopeFor(caller, 'run') : [];
  if (!everyone && deciding?.length === 0) return { data: [], next: null };

  const filter = {
    ...{ from, within: patternOf(everyone ? scope : deciding) },
    ...(from && item !== undefined && { run: from.key, branches: await waitingBranchesOf(db, from.key, item) }),
    person: everyone ? undefined : { actor: asker.actor, names: namesOf(asker) },
  };
  const [afterRun, afterId] = cursor?.split('.') ?? [];
  const after = afterRun === undefined ? undefined : { run: afterRun, id: Number(afterId) };
  const { data, next } = page(
    await store.listAsked(db, filter, after, limit + 1),
    limit,
    (one) => `${one.run}.${one.id}`,
  );

  const starters = new Map<string, readonly string[]>();
  const obstacleTo = async (asked: store.Asked): Promise<string | undefined> => {
    const { run: owner, options, workflow, approvers, allows_self: allowSelf, path } = asked;
    if (!reaches(deciding, workflow)) return `This needs the role "run" for ${workflow}.`;
    if (allowSelf === null) return undefined;
    if (!allowSelf && !starters.has(owner)) starters.set(owner, await startersOf(db, { key: owner, options }));
    return objectionTo(asker, { approvers, allowSelf, path: path ?? '' }, asked.run_id, starters.get(owner) ?? []);
  };
  const entries: InboxEntry[] = [];
  for (const asked of data) {
    const obstacle = (await obstacleTo(asked)) ?? null;
    if (everyone || obstacle === null) entries.push({ ...(await toEntry(db, asked)), obstacle });
  }
  return { data: entries, next };
}

async function toEntry(db: store.Db, asked: store.Asked): Promise<Omit<InboxEntry, 'obstacle'>> {
  const { id, run_id: run, workflow, path: step, item, wait, action, due_at, started_at, held_by } = asked;
  const { approvers, allows_self: allowSelf } = asked;
  const deciders = allowSelf === null ? null : describeDeciders({ approvers, allowSelf });
  const entry = { id, run, workflow, step, item, deciders, since: started_at?.toISOString() ?? null };
  if (asked.kind === 'pause') {
    const pause = asked as store.Pause;
    return { ...entry, kind: 'pause', message: describePause(pause), plan: idOfPause(pause), until: null };
  }
  // A timeout is put off for past pauses only when it comes due.
  const dueMs = due_at && !held_by && due_at.getTime() + (await pausedSinceCounted(db, asked, new Date())).ms;
  return {
    ...{ ...entry, kind: action === 'human.input' ? 'question' : 'approval', message: wait ?? '', plan: null },
    until: dueMs ? new Date(dueMs).toISOString() : null,
  };
}
