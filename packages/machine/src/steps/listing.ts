// Enters a fork's branches in the ledger, and moves those that never began, a slice in each checkpoint.
import type { Context } from '../context.ts';
import { digestsOf, idOf } from '../journal/align.ts';
import { stageOf } from '../ledger.ts';
import { readItem, type StoredItem } from '../rows/reading.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';

const LISTED_AT_ONCE = 5000;
const MOVED_AT_ONCE = 10_000;

interface Slice {
  readonly to: number;
  readonly keys: readonly string[] | undefined;
  readonly digests: readonly string[] | undefined;
  readonly state?: 'cancelled';
}

/** Enters the next items of a list, as pending. */
export function listItems(context: Context, parent: Branch, frame: ForkFrame): void {
  const [from, to] = [frame.listed, Math.min(frame.total, frame.listed + LISTED_AT_ONCE)];
  const keys = context.state.variables.get(parent.id, HIDDEN.keys(frame)) as string[] | undefined;
  enter(context, parent, frame, {
    to,
    keys: keys?.slice(from, to),
    digests: digestsOf(context, parent, frame, from, to),
  });
  context.mustYield = frame.listed < frame.total;
}

/** Enters these rows, which are the next. */
export function listRows(
  context: Context,
  parent: Branch,
  frame: ForkFrame,
  items: readonly StoredItem[],
  state?: 'cancelled',
): void {
  const [to, last] = [frame.listed + items.length, items.at(-1)];
  if (!last || !frame.reading) return;
  frame.reading.listed = last.next;
  const keys = last.key === undefined ? undefined : items.map(({ key }) => key as string);
  enter(context, parent, frame, {
    to,
    keys,
    digests: digestsOf(context, parent, frame, frame.listed, to, items),
    state,
  });
}

/** Enters the next rows that a fan-out which has stopped never came to, as cancelled. Says whether more are left. */
function listRowsLeft(context: Context, parent: Branch, frame: ForkFrame): boolean {
  const { reading, total } = frame;
  if (!reading || reading.isBroken) return false;
  const items: StoredItem[] = [];
  while (items.length < Math.min(total - frame.listed, LISTED_AT_ONCE)) {
    const item = readItem(context, parent, frame, items.at(-1)?.next ?? reading.listed, reading.hasDigests);
    if (!item) break;
    items.push(item);
  }
  listRows(context, parent, frame, items, 'cancelled');
  return frame.listed < total;
}

function enter(context: Context, parent: Branch, frame: ForkFrame, { to, keys, digests, state }: Slice): void {
  const [step, from] = [context.step(frame.path, 'fork'), frame.listed];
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
    state,
  });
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

/** Cancels the next items that a fork which has stopped leaves undone. Says whether more are left. */
export function cancelItems(context: Context, parent: Branch, frame: ForkFrame): boolean {
  const { id, cancelled, started, listed } = frame;
  if (cancelled === undefined || cancelled < listed) {
    const next = (cancelled ?? started) + MOVED_AT_ONCE;
    // The ids of a fork that a pass has redone need not follow each other.
    const isLast = next >= listed || frame.isRedone;
    const range = { from: id + (cancelled ?? 0), to: isLast ? undefined : id + next };
    context.command({ kind: 'moveItems', fork: id, ...range, was: 'pending', state: 'cancelled' });
    frame.cancelled = isLast ? frame.total : next;
  }
  const hasMore = (frame.cancelled ?? 0) < listed || listRowsLeft(context, parent, frame);
  if (hasMore) context.mustYield = true;
  else frame.cancelled = undefined;
  return hasMore;
}
