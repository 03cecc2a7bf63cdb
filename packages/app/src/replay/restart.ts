import {
  Admission,
  type DecisionContext,
  type Engine,
  lineageOf,
  type RunOptions,
  runsOfSchedule,
  scheduleDigest,
} from '@stepwell/engine';
import type { Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

/** A tick runs once, and not beside another run where its schedule forbids that. */
async function checkTickIsFree(db: store.Db, id: string, program: Program, tick: Date, digest?: string): Promise<void> {
  const { name, schedules = [] } = program;
  await store.lockTicks(db, name, 'backfill');
  const runs = (await store.readTickRuns(db, name, tick, tick)).runs.get(Number(tick));
  const filled = runsOfSchedule(digest, digest ? schedules : [], Number(tick), runs).find(
    ({ is_backfilled }) => is_backfilled,
  );
  if (filled) throw new Refusal(`The tick of run ${id} has been backfilled by run ${filled.id}.`);
  const skips = schedules.some((schedule) => schedule.overlap === 'skip' && scheduleDigest(schedule) === digest);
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
  { key, id, options, tick }: store.RunSummary,
  version: { readonly definition: string; readonly program: Program },
): Promise<store.Delivery[]> {
  const { trigger, schedule } = JSON.parse(options) as RunOptions;
  if (tick) await checkTickIsFree(db, id, version.program, tick, schedule);
  const lineage = { ...lineageOf(options), chain: undefined };
  const admission = new Admission(engine, now);
  const restarted = await admission.restart(db, { ...version, key, id, trigger, schedule, lineage });
  if (!restarted) throw new Refusal(`Run ${id} was rejected before it began. Start a new run in its place.`);
  if (restarted.refusal) throw new Refusal(`Run ${id} cannot start yet: ${restarted.refusal.message}`);
  return admission.finish(db);
}
