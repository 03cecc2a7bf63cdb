// The machine does no I/O, so it reads rows from windows that its driver holds, and yields where one is missing.
import { decode, type RowsHandle, rowsOf } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import { type Branch, type ForkFrame, type Frame, HIDDEN } from '../state/branch.ts';
import type { Offsets } from '../state/reading.ts';
import type { State } from '../state/state.ts';

/** What a loop or a fan-out goes over, unless that is a list. */
export function rowsOfFrame(state: State, owner: Readonly<Branch>, frame: Frame): RowsHandle | undefined {
  return rowsOf(state.variables.get(owner.id, HIDDEN.items(frame)));
}

export function noteRows({ state: { header } }: Context, { length }: RowsHandle): void {
  header.mostRows = Math.max(header.mostRows ?? 0, length);
}

/** Where this gives nothing, the branch must keep its turn, and try again after the yield. */
export function readRow(context: Context, rows: RowsHandle, offset: number) {
  const row = context.world.readRow(rows, offset);
  if (!row) {
    context.wanted = { kind: 'window', rows, offset };
    context.mustYield = true;
  }
  return row;
}

export interface StoredItem {
  readonly json?: string;
  readonly key?: string;
  readonly next: Offsets;
}

/** Reads a fan-out's next item at `offsets`, and gives those of the one after it. Without `needsRow`, it reads only the key. */
export function readItem(
  context: Context,
  parent: Readonly<Branch>,
  frame: ForkFrame,
  offsets: Offsets,
  needsRow: boolean,
): StoredItem | undefined {
  const rows = needsRow ? rowsOfFrame(context.state, parent, frame) : undefined;
  const keys = rowsOf(context.state.variables.get(parent.id, HIDDEN.keys(frame)));
  const [row, key] = [rows && readRow(context, rows, offsets.row), keys && readRow(context, keys, offsets.key)];
  if ((rows && !row) || (keys && !key)) return undefined;
  return {
    json: row?.json,
    key: key && (decode(key.json) as string),
    next: { row: row?.next ?? 0, key: key?.next ?? 0 },
  };
}
