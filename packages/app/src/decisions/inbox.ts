import type { InboxEntry, Parsed } from '@stepwell/contract';
import { patternOf, pausedSinceCounted, reaches, type Scope } from '@stepwell/engine';
import * as store from '@stepwell/store';
import { hasRole } from '../access/callers.ts';
import { requireRuns, scopeFor } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { waitingBranchesOf } from '../ledger/waits.ts';
import { type Page, page } from '../pages.ts';
import { describePause, idOfPause } from '../replay/paused.ts';
import { getRun } from '../runs/find.ts';
import { describeDeciders, namesOf, objectionTo, startersOfEach } from './approvers.ts';
import { idOfWait } from './decide.ts';

const ROWS_PER_READ = 1000;

type Judged = store.Asked & Pick<InboxEntry, 'obstacle'>;

/** What waits for a person: by default only what the caller may decide. */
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
  let after = afterRun === undefined ? undefined : { run: afterRun, id: Number(afterId) };

  // The database cannot leave out all that the caller may not decide, such as what waits in runs that they have replayed.
  const found: Judged[] = [];
  for (let size = limit + 1; found.length <= limit; size = ROWS_PER_READ) {
    const rows = await store.listAsked(db, filter, after, size);
    found.push(...(await judge(context, deciding, rows)).filter(({ obstacle }) => everyone || obstacle === null));
    after = rows[size - 1];
    if (!after) break;
  }
  const { data, next } = page(found, limit, (one) => `${one.run}.${one.id}`);
  const entries: InboxEntry[] = [];
  for (const one of data) entries.push({ ...(await toEntry(db, one)), obstacle: one.obstacle });
  return { data: entries, next };
}

/** Adds to each why the caller may not decide it. `deciding` is where they have the role. */
async function judge({ engine, asker }: Context, deciding: Scope, rows: readonly store.Asked[]): Promise<Judged[]> {
  const guarded = rows.filter(({ allows_self }) => allows_self === false);
  const starters = await startersOfEach(
    engine.db,
    guarded.map(({ run: key, options }) => ({ key, options })),
  );
  const obstacleTo = ({ run, run_id, workflow, approvers, allows_self: allowSelf, path }: store.Asked) => {
    if (!reaches(deciding, workflow)) return `This needs the role "run" for ${workflow}.`;
    if (allowSelf === null) return undefined;
    return objectionTo(asker, { approvers, allowSelf, path: path ?? '' }, run_id, starters.get(run) ?? []);
  };
  return rows.map((asked) => ({ ...asked, obstacle: obstacleTo(asked) ?? null }));
}

async function toEntry(db: store.Db, asked: store.Asked): Promise<Omit<InboxEntry, 'obstacle'>> {
  const { run_id: run, workflow, path: step, item, wait, action, due_at, started_at, held_by } = asked;
  const { approvers, allows_self: allowSelf } = asked;
  const deciders = allowSelf === null ? null : describeDeciders({ approvers, allowSelf });
  const entry = { id: idOfWait(asked), run, workflow, step, item, deciders, since: started_at?.toISOString() ?? null };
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
