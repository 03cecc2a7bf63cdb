// An item in a batch gives its slot up, and needs one again to go on. A batch that is due or under way takes one, which
// bounds how many items are alive at once.
import type { Context } from '../context.ts';
import type { Batches } from '../state/batches.ts';
import type { ForkFrame } from '../state/branch.ts';
import { sendBatch } from './carry.ts';
import { openCarrier } from './gather.ts';
import { handOut } from './parts.ts';

const freeSlots = ({ limit, running, batches }: ForkFrame): number =>
  limit - running + (batches ? batches.waiting - batches.sent : 0);

const MOST_BYTES = 64 * 1024 * 1024;

/** Items that come back from a batch go before new ones. With large items, batches go before they are full. */
export function hasRoomForItem({ state, world }: Context, frame: ForkFrame): boolean {
  if (!frame.batches) return freeSlots(frame) > 0;
  const { open, due, ended, bytes } = frame.batches;
  if (freeSlots(frame) <= due.length || ended.length > 0) return false;
  // A result, and the steps after it, need room too.
  const mostBytes = Math.min(MOST_BYTES, (world.limits.variablesBytes - state.variables.bytes + bytes) / 4);
  // A batch that was cut off keeps its key only if all its items come again.
  return bytes === 0 || bytes < mostBytes || Object.values(open).some((id) => state.peek(id)?.batch?.regroups);
}

/** A due batch does not wait for items, which may hold their slots for days. */
const canSend = ({ batches, limit }: ForkFrame): boolean => Boolean(batches?.due.length && batches.sent < limit);

/** The place, among the ended batches, of one whose next item can go on; or -1. */
function nextToHandOut({ state }: Context, frame: ForkFrame): number {
  const isFree = freeSlots(frame) > 0;
  return frame.batches?.ended.findIndex((id) => isFree || state.peek(id)?.batch?.holdsSlots) ?? -1;
}

export function canMoveBatches(context: Context, frame: ForkFrame): boolean {
  return canSend(frame) || nextToHandOut(context, frame) >= 0;
}

/** Sends a due batch, or else lets up to `most` items of ended ones go on. */
export function moveBatches(context: Context, frame: ForkFrame, most: number): void {
  const batches = frame.batches as Batches;
  if (canSend(frame)) {
    sendBatch(context, openCarrier(context, batches.due.shift() as number));
    return;
  }
  for (let left = most, at = nextToHandOut(context, frame); left > 0 && at >= 0; at = nextToHandOut(context, frame)) {
    left -= 1;
    const carrier = openCarrier(context, batches.ended[at] as number);
    if (!carrier.batch.holdsSlots) batches.waiting -= 1;
    if (!handOut(context, carrier)) continue;
    batches.ended.splice(at, 1);
    context.state.drop(carrier.id);
  }
}
