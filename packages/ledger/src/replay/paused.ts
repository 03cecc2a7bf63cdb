import { type Reading, readEnded } from '@stepwell/engine';
import { Refusal, type StepFailure } from '@stepwell/machine';
import * as store from '@stepwell/store';

/** The refusal at which the run's replay is paused, if it is. */
export async function findPause(reading: Reading, key: string): Promise<StepFailure | undefined> {
  const [row] = await store.readOpenRuns(reading.db, [key]);
  return row?.status === 'failed' ? (await readEnded(reading, row)).state.header.pause?.failure : undefined;
}

export function pausedRefusal(id: string, { path, message }: StepFailure): Refusal {
  return new Refusal(
    `The replay of run ${id} has paused at "${path}": ${message.replace(/\.$/, '')}. Until it has gone on, ` +
      'the run takes no other replay, and none of its items can be given up. A new run can start at a step with --from.',
  );
}
