import {
  Admission,
  type DecisionContext,
  digestsAt,
  type Engine,
  lineageOf,
  type RunOptions,
  runsOfSchedule,
} from '@stepwell/engine';
import type { Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

/** A tick runs once, and not beside another run where its schedule forbids that. */
export async function checkTickIsFree(
  db: store.Db,
  { id, options, tick }: store.RunSummary,
  program: Program,
): Promise<void> {
  if (!tick) return;
  const { name, schedules = [] } = program;
  const digest = (JSON.parse(options) as RunOptions).schedule;
  const runs = (await store.readTickRuns(db, name, tick, tick)).runs.get(Number(tick));
  const filled = runsOfSchedule(digest, digest ? schedules : [], Number(tick), runs).find(
    ({ is_backfilled }) => is_backfilled,
  );
  if (filled) throw new Refusal(`The tick of run ${id} has been backfilled by run ${filled.id}.`);
  const skipping = schedules.filter(({ overlap }) => overlap === 'skip');
  const skips = digestsAt(skipping, Number(tick)).includes(digest ?? '');
  const busy = skips && (await store.findUnfinishedRun(db, name));
  if (busy)
    throw new Refusal(
      `Run ${id} cannot start yet: run ${busy.id} has not ended, and the schedule has "overlap: skip".`,
    );
}

/**
 * Starts a rejected run afresh, with the trigger and the inputs that it was rejected with. A person asks for it, so it
 * begins a chain of its own. Gives the jobs to add after the commit.
 */
export async function restartRejected(
  engine: Engine,
  { db, now }: DecisionContext,
  run: store.RunSummary,
  version: { readonly definition: string; readonly program: Program },
): Promise<store.Delivery[]> {
  const { key, id, options, tick } = run;
  const { trigger, schedule } = JSON.parse(options) as RunOptions;
  if (tick) await store.lockTicks(db, version.program.name, 'backfill');
  await checkTickIsFree(db, run, version.program);
  const lineage = { ...lineageOf(options), chain: undefined };
  const admission = new Admission(engine, now);
  const restarted = await admission.restart(db, { ...version, key, id, trigger, schedule, lineage });
  if (!restarted) throw new Refusal(`Run ${id} was rejected before it began. Start a new run in its place.`);
  if (restarted.refusal) throw new Refusal(`Run ${id} cannot start yet: ${restarted.refusal.message}`);
  return admission.finish(db);
}
