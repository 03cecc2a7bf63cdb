import {
  Admission,
  type DecisionContext,
  type Engine,
  lineageOf,
  type RunOptions,
  runsOfSchedule,
} from '@stepwell/engine';
import type { Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

/**
 * Starts a rejected run afresh, with the trigger and the inputs that it was rejected with. A person asks for it, so it
 * begins a chain of its own. Gives the jobs to add after the commit.
 */
export async function restartRejected(
  engine: Engine,
  { db, now }: DecisionContext,
  { key, id, options, workflow, tick }: store.RunSummary,
  version: { readonly definition: string; readonly program: Program },
): Promise<store.Delivery[]> {
  const { trigger, schedule } = JSON.parse(options) as RunOptions;
  if (tick) {
    await store.lockTicks(db, workflow, 'backfill');
    const runs = (await store.readTickRuns(db, workflow, tick, tick)).runs.get(Number(tick));
    const own = runsOfSchedule(schedule, schedule ? (version.program.schedules ?? []) : [], Number(tick), runs);
    const filled = own.find(({ is_backfilled }) => is_backfilled);
    if (filled) throw new Refusal(`The tick of run ${id} has been backfilled by run ${filled.id}.`);
  }
  const lineage = { ...lineageOf(options), chain: undefined };
  const admission = new Admission(engine, now);
  const restarted = await admission.restart(db, { ...version, key, id, trigger, schedule, lineage });
  if (!restarted) throw new Refusal(`Run ${id} was rejected before it began. Start a new run in its place.`);
  if (restarted.refusal) throw new Refusal(`Run ${id} cannot start yet: ${restarted.refusal.message}`);
  return admission.finish(db);
}
