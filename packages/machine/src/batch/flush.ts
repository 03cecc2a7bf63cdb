// A batch that is not full goes as soon as no more items can come to it.
import type { Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import { lineageOfStep, orderOf } from '../program.ts';
import { cyclesAround } from '../replay/cycles.ts';
import type { Batches } from '../state/batches.ts';
import { type Branch, currentPath, type ForkFrame } from '../state/branch.ts';
import { type Carrier, closeBatch, openCarrier } from './gather.ts';

/** `hasUnstarted` says that items still wait for their first slot. */
export function flushBatches(context: Context, parent: Branch, frame: ForkFrame, hasUnstarted: boolean): void {
  const { program, state } = context;
  const { sent, due, ended } = frame.batches as Batches;
  if (hasUnstarted && sent + due.length + ended.length > 0) return;
  const open = Object.values((frame.batches as Batches).open).map((id) => state.peek(id) as Carrier);
  const gathered = open.reduce((sum, { batch }) => sum + batch.wanted, 0);
  if (gathered === frame.running) {
    // Nothing moves until one of them goes, and the items of the earliest may yet join the others.
    const [first] = open.sort((a, b) => orderOf(program, a.batch.path) - orderOf(program, b.batch.path));
    if (first) closeBatch(context, openCarrier(context, first.id));
    return;
  }
  if (hasUnstarted) return;
  for (const { id, batch } of open) {
    const mayCome = comesTo(context, batch.path, frame.path, id);
    const isKnown = batch.witness !== undefined && mayCome(batch.witness);
    const witness = isKnown ? batch.witness : state.childrenOf(parent.id).findLast(mayCome);
    if (witness === undefined) closeBatch(context, openCarrier(context, id));
    else {
      openCarrier(context, id).batch.witness = witness;
      state.open(witness).isWitness = true;
    }
  }
}

/** Tells whether a branch of the fork may yet come to the step at `path`, and so to this carrier. It errs towards yes. */
function comesTo({ program, state }: Context, path: Path, fork: Path, carrier: number): (id: number) => boolean {
  const around = lineageOfStep(program, path);
  const inside = around.slice(
    0,
    around.findIndex((step) => step.path === fork),
  );
  const isRepeated =
    cyclesAround(program, path).length > 0 || inside.some(({ kind, guard }) => kind === 'loop' || guard?.retry);
  return (id) => {
    const item = state.peek(id);
    if (!item || item.batch || (item.cursor.kind === 'await' && item.cursor.carrier === carrier)) return false;
    const { cursor } = item;
    if (isRepeated || item.replay) return true;
    const ahead = orderOf(program, path) - orderOf(program, currentPath(item));
    // An attempt that a pass recalls may turn out to have been cut off.
    const isRecalling = cursor.kind === 'await' && cursor.recalls !== undefined;
    return ahead > 0 || (ahead === 0 && (cursor.kind === 'enter' || cursor.kind === 'execute' || isRecalling));
  };
}
