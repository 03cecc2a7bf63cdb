// A batch's call that a cancel has cut off may have had its effect. A replay sends it again as it was, under the same key.
import { type Edit, formatCount, type ValueMap } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import type { Drawn } from '../journal/records.ts';
import { stepsByPath } from '../program.ts';
import type { TaskId } from '../protocol.ts';
import { pathOfMark } from '../replay/mark.ts';
import type { Chosen } from '../replay/parking.ts';
import { HIDDEN, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';

type Place = [batchKey: TaskId, position: number, count: number];

const recordOf = ({ variables }: State, key: TaskId | undefined) =>
  (variables.get(ROOT, HIDDEN.cutOff) as ValueMap | undefined)?.get(String(key));

/** Where the item whose part has this key was in such a batch. */
export const cutOffAt = (state: State, key: TaskId | undefined) => recordOf(state, key) as Place | undefined;

/** What the arguments of the batch with this key drew. */
export const drawnBy = (state: State, key: TaskId): Drawn => JSON.parse(String(recordOf(state, key) ?? '{}'));

export function noteCutOff(
  { variables }: State,
  key: TaskId,
  parts: readonly TaskId[],
  drawn: Drawn | undefined,
): void {
  if (!variables.get(ROOT, HIDDEN.cutOff)) variables.set(ROOT, HIDDEN.cutOff, new Map());
  const edits = parts.map((part, at): Edit => ['set', [key, at, parts.length], String(part)]);
  if (drawn) edits.push(['set', JSON.stringify(drawn), String(key)]);
  variables.edit(ROOT, HIDDEN.cutOff, [], edits);
}

export function forgetCutOff(state: State, part: TaskId): void {
  if (cutOffAt(state, part)) state.variables.edit(ROOT, HIDDEN.cutOff, [], [['delete', null, String(part)]]);
}

/** Says why, if a replay would run items of such a batch in any other way. `corrected` is the item that it gives other values. */
export function findCutOffRisk(
  program: Program,
  state: State,
  items: readonly Chosen[],
  corrected: number | undefined,
): string | undefined {
  const batches = new Map<TaskId, { path: string; count: number; same: number }>();
  for (const { parked, stopped } of items) {
    const [key, , count = 0] = cutOffAt(state, stopped.keyTask) ?? [];
    // An item that is rewound has been asked to repeat its steps.
    if (key === undefined || parked.mark !== stopped) continue;
    const batch = batches.get(key) ?? { path: pathOfMark(stopped) ?? '', count, same: 0 };
    const step = stepsByPath(program).get(batch.path);
    if (step?.kind === 'call' && step.batch && parked.entry.id !== corrected) batch.same += 1;
    batches.set(key, batch);
  }
  const broken = [...batches.values()].find(({ count, same }) => same < count && count > 1);
  return (
    broken &&
    `A batch of ${formatCount(broken.count)} items at "${broken.path}" was cut off, and may have had its effect. It keeps its ` +
      'idempotency key only if all of them go on, unchanged and in a batch. Replay them so, or go on regardless with --in-place.'
  );
}
