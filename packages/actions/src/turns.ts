import { setImmediate as endOfTurn } from 'node:timers/promises';

/** After actions have computed for this long, heartbeats and checkpoints have a turn. */
const SLICE_MS = 50;

let sliceEndsAt: number | undefined;

/**
 * Lets attempts go on one after the other. Those that are claimed together, or that end together, would otherwise go in
 * lockstep, and each would have made its result before the first could be set aside.
 */
export async function takeTurn(): Promise<void> {
  do await endOfTurn();
  while (performance.now() > (sliceEndsAt ?? beginSlice()));
}

function beginSlice(): number {
  setImmediate(() => {
    sliceEndsAt = undefined;
  });
  sliceEndsAt = performance.now() + SLICE_MS;
  return sliceEndsAt;
}
