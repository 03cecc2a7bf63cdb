import {
  applyRateLimits,
  type DecisionContext,
  type Engine,
  lineageOf,
  prepareRun,
  type RunOptions,
} from '@stepwell/engine';
import { decode, type ValueMap } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

/**
 * Starts a rejected run afresh, with the trigger and the inputs that it was rejected with. A person asks for it, so it
 * begins a chain of its own. Gives the jobs to add after the commit.
 */
export async function restartRejected(
  { limits, family }: Engine,
  { db, now }: DecisionContext,
  { key, id, options }: store.RunSummary,
  version: { readonly definition: string; readonly program: Program },
): Promise<store.Delivery[]> {
  const stored = await store.takeRejectedStart(db, key);
  if (stored === undefined) throw new Refusal(`Run ${id} was rejected before it began. Start a new run in its place.`);
  const variables = decode(stored) as ValueMap;
  const inputs = variables.get('args') as ValueMap;
  variables.delete('args');
  const { trigger } = JSON.parse(options) as RunOptions;
  const lineage = { ...lineageOf(options), chain: undefined };
  const draft = prepareRun({ ...version, key, id, inputs, variables, trigger, lineage }, limits, now);
  const { run, task, slot, refusal } = await applyRateLimits(db, version.program, draft, { isForced: false }, now);
  if (refusal) throw new Refusal(`Run ${id} cannot start yet: ${refusal.message}`);

  const writes = new store.Writes();
  writes.newTasks.push(task);
  if (slot) writes.newSlots.push(slot);
  await store.renewRun(db, run);
  await store.write(db, writes);
  return slot ? store.admit(db, [slot.key], [], family) : [task];
}
