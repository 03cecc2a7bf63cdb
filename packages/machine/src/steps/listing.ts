// Enters a fork's branches in the ledger, and moves those that never began, a slice in each checkpoint.
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { digestsOf, idOf } from '../journal/align.ts';
import { stageOf } from '../ledger.ts';
import { readItem } from '../rows/reading.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';

const LISTED_AT_ONCE = 5000;
const MOVED_AT_ONCE = 10_000;

interface Slice {
  readonly to: number;
  readonly keys: readonly string[] | undefined;
  readonly digests: readonly string[] | undefined;
}

function sliceOfList(context: Context, parent: Branch, frame: ForkFrame, to: number): Slice {
  const keys = context.state.variables.get(parent.id, HIDDEN.keys(frame)) as string[] | undefined;
  return { to, keys: keys?.slice(frame.listed, to), digests: digestsOf(context, parent, frame, frame.listed, to) };
}

/** It ends early at a row that is not at hand. */
function sliceOfRows(context: Context, parent: Branch, frame: ForkFrame, most: number): Slice {
  const { listed, hasDigests } = frame.reading as NonNullable<ForkFrame['reading']>;
  const [keys, rows]: [string[], string[]] = [[], []];
  let to = frame.listed;
  for (; to < most; to += 1) {
    const item = readItem(context, parent, frame, listed, hasDigests);
    if (!item) break;
    if (item.key !== undefined) keys.push(item.key);
    if (item.json !== undefined) rows.push(item.json);
  }
  const digests = digestsOf(context, parent, frame, frame.listed, to, rows);
  return { to, keys: keys.length > 0 ? keys : undefined, digests };
}

/** Enters the next items, as pending. */
export function listItems(context: Context, parent: Branch, frame: ForkFrame, step: StepOf<'fork'>): void {
  const from = frame.listed;
  const most = Math.min(frame.total, from + LISTED_AT_ONCE);
  const { to, keys, digests } = (frame.reading ? sliceOfRows : sliceOfList)(context, parent, frame, most);
  frame.listed = to;
  const [first] = step.bodies;
  const within = parent.item ?? null;
  const changedId = (at: number): number | null => {
    const id = idOf(context, parent, frame, from + at);
    const row = context.journal?.item(id);
    const isSame = row?.key === (keys?.[at] ?? String(from + at)) && row.within === within;
    return isSame && (!row.digest || row.digest === digests?.[at]) ? null : id;
  };
  context.command({
    kind: 'listItems',
    fork: frame.id,
    path: step.path,
    parent: parent.entry?.id ?? null,
    within,
    isItem: step.over !== undefined,
    stage: stageOf(first ? context.step(first) : step),
    from,
    to,
    keys,
    digests,
    ids: frame.isRedone && Array.from({ length: to - from }, (_, at) => changedId(at)),
  });
  context.mustYield = frame.listed < frame.total;
}

/** Makes the next items pending that a replay lets begin after all. Says whether there were any. */
export function reviveItems(context: Context, frame: ForkFrame): boolean {
  const { id, revived, listed } = frame;
  if (revived === undefined) return false;
  const to = Math.min(listed, revived + MOVED_AT_ONCE);
  context.command({ kind: 'moveItems', fork: id, from: id + revived, to: id + to, was: 'cancelled', state: 'pending' });
  frame.revived = to < listed ? to : undefined;
  context.mustYield ||= to < listed;
  return true;
}

/** Cancels the next items that a fork which has stopped leaves pending. Says whether more are left. */
export function cancelItems(context: Context, frame: ForkFrame): boolean {
  const { id, cancelled, started, listed } = frame;
  const next = (cancelled ?? started) + MOVED_AT_ONCE;
  // The ids of a fork that a pass has redone need not follow each other.
  const isLast = next >= listed || frame.isRedone;
  const range = { from: id + (cancelled ?? 0), to: isLast ? undefined : id + next };
  context.command({ kind: 'moveItems', fork: id, ...range, was: 'pending', state: 'cancelled' });
  frame.cancelled = isLast ? undefined : next;
  context.mustYield ||= !isLast;
  return !isLast;
}
