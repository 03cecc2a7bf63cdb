// What a bulk replay and a bulk cancel do with the chosen runs of one family.
import type { Parsed } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { cancelRun } from '../decisions/cancel.ts';
import { sha256 } from '../decisions/decide.ts';
import { forkRun } from '../replay/fork.ts';
import { replayRuns } from '../replay/replay.ts';
import { choicesOf } from '../replay/written.ts';
import { getRun } from '../runs/find.ts';
import { type Round, RoundOver, settleWithWork } from './round.ts';

type Entries = readonly store.BulkEntry[];
type Chosen = { readonly entry: store.BulkEntry; readonly run: store.RunSummary };

/** Skips the runs that have changed since they were chosen, and gives the others. */
export async function stillChosen(
  db: store.Db,
  entries: Entries,
  status: store.RunStatus | undefined,
  objection: (run: store.RunSummary) => string | undefined,
): Promise<Chosen[]> {
  const found = await store.readRunSummaries(
    db,
    entries.map(({ run }) => run as string),
  );
  const runs = new Map(found.map((run) => [run.key, run]));
  const chosen: Chosen[] = [];
  for (const entry of entries) {
    const run = runs.get(entry.run as string);
    const hasMoved = run && status !== undefined && run.status !== status;
    const message = !run ? 'It has been pruned.' : hasMoved ? `It is ${run.status} by now.` : objection(run);
    if (run && message === undefined) chosen.push({ entry, run });
    else await store.settleEntries(db, [entry], { outcome: 'skipped', message });
  }
  return chosen;
}

export async function cancelFamily(
  { engine, asker, request }: Round<Parsed<'bulks.cancel'>>,
  entries: Entries,
): Promise<void> {
  const { db } = engine;
  const ended = ({ finished_at, status }: store.RunSummary) => (finished_at ? `It is ${status} by now.` : undefined);
  const done = { outcome: 'done' } as const;
  for (const [at, { entry, run }] of (await stillChosen(db, entries, request.filter.status, ended)).entries()) {
    // A child goes with its parent, which has come before it.
    const [current = run] = at === 0 ? [] : await store.readRunSummaries(db, [run.key]);
    if (at === 0 || !current.is_cancelling)
      await cancelRun(engine, current, asker, request.reason, (locked) => settleWithWork(locked, [entry], done));
    await store.settleEntries(db, [entry], done);
  }
}

type Replaying = Round<Parsed<'bulks.replay'>>;

export async function replayFamily(round: Replaying, entries: Entries): Promise<void> {
  const { engine, asker, request, definition } = round;
  if (request.from !== undefined) return fork(round, entries[0] as store.BulkEntry, request.from);
  const takenOver = ({ taken_over_by }: store.RunSummary) =>
    taken_over_by ? `Its fork ${taken_over_by} has taken it over.` : undefined;
  const chosen = await stillChosen(engine.db, entries, request.filter.status, takenOver);
  if (chosen.length === 0) return;
  const [open, done] = [chosen.map(({ entry }) => entry), { outcome: 'done', is_under_way: true } as const];
  const { reopened, plan } = await replayRuns(
    engine,
    chosen.map(({ run }) => run),
    asker,
    {
      ...choicesOf(request),
      ...{ definition, scope: request.scope, isBulk: true },
      async alongside(db, leftOut) {
        await settleWithWork(
          db,
          open.filter(({ run }) => !leftOut.has(run as string)),
          done,
        );
        for (const entry of open) {
          const message = leftOut.get(entry.run as string);
          if (message) await store.settleEntries(db, [entry], { outcome: 'skipped', message });
        }
      },
    },
  );
  const message = plan?.leftBehind.join(' ') || 'It has nothing to replay.';
  await store.settleEntries(engine.db, open, reopened.length > 0 ? done : { outcome: 'skipped', message });
}

/** The entry then stands for the new run. Its id follows from the entry, so a crash leaves no second one. */
async function fork(
  { engine, asker, request, definition }: Replaying,
  entry: store.BulkEntry,
  step: string,
): Promise<void> {
  const { db } = engine;
  const newId = sha256(`${entry.bulk} ${entry.position}`).slice(0, 32);
  const takenOver = ({ taken_over_by: by }: store.RunSummary) =>
    by && by !== newId ? `Its fork ${by} has taken it over.` : undefined;
  const [chosen] = await stillChosen(db, [entry], request.filter.status, takenOver);
  if (!chosen) return;
  const alongside = async (locked: store.Db): Promise<void> => {
    if (!(await store.holdBulk(locked, entry.bulk))) throw new RoundOver();
  };
  await forkRun(engine, chosen.run, asker, { step, newId, corrected: definition, alongside });
  const { key } = await getRun(engine, newId);
  const message = `It is the fork of run ${chosen.run.id}.`;
  await store.settleEntries(db, [entry], {
    outcome: 'done',
    message,
    run: key,
    run_id: newId,
    root: key,
    is_under_way: true,
  });
}
