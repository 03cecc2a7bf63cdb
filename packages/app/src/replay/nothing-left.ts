// Why a run has nothing to replay, and what stays out of a replay's reach.
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

export const STORED_EARLIER = 'was stored by an earlier Stepwell, which kept too little to carry a completed child on';

export function describeStranded(child: string): string {
  return `The child run ${child} has dead items, but its parent ${STORED_EARLIER}. They run only if that child is replayed by its own id with --items-only.`;
}

export async function nothingIn(db: store.Db, { key, id, status, version }: store.OpenRun): Promise<Refusal> {
  const instead = 'A new run can start at one of its steps with --from.';
  if (status !== 'completed')
    return new Refusal(
      `Run ${id} is ${status}, and ${version === 0 ? 'it never began' : 'it has no position to go on from'}. ${instead}`,
    );
  const [stranded] = await store.listStrandedChildren(db, key);
  if (stranded !== undefined) return new Refusal(`${describeStranded(stranded)} ${instead}`);
  // Only this version's replays have fingerprints.
  const last = (await store.listDecisions(db, key, 2, 'replay')).find(({ fingerprint }) => fingerprint === null);
  if (last) {
    return new Refusal(
      `Run ${id} was replayed by an earlier Stepwell, which did not carry mended items on or record which they were. ` +
        'If later steps lack them, start a new run at the fan-out with --from.',
    );
  }
  return new Refusal(`Run ${id} is completed, and nothing in it is left to replay. ${instead}`);
}
