import { Admission, type DecisionContext, type Engine, lineageOf, type RunOptions } from '@stepwell/engine';
import type { Program } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import type * as store from '@stepwell/store';

/**
 * Starts a rejected run afresh, with the trigger and the inputs that it was rejected with. A person asks for it, so it
 * begins a chain of its own. Gives the jobs to add after the commit.
 */
export async function restartRejected(
  engine: Engine,
  { db, now }: DecisionContext,
  { key, id, options }: store.RunSummary,
  version: { readonly definition: string; readonly program: Program },
): Promise<store.Delivery[]> {
  const { trigger } = JSON.parse(options) as RunOptions;
  const lineage = { ...lineageOf(options), chain: undefined };
  const admission = new Admission(engine, now);
  const restarted = await admission.restart(db, { ...version, key, id, trigger, lineage });
  if (!restarted) throw new Refusal(`Run ${id} was rejected before it began. Start a new run in its place.`);
  if (restarted.refusal) throw new Refusal(`Run ${id} cannot start yet: ${restarted.refusal.message}`);
  return admission.finish(db);
}
