import { evaluate, type Value } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import { duplicateKey, toKey } from '../keys.ts';
import { prepareRows } from '../rows/chores.ts';
import { rowsOfFrame } from '../rows/reading.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';
import { openFork } from './fork.ts';

/** An index of the first `count` of each list of keys that is being made. Another worker may have added to the list since. */
const indexes = new WeakMap<Value[], { readonly taken: Set<Value>; readonly count: number }>();

/** Every key is checked before any item starts. Each is a move of its own, so that a million of them can yield. */
export function nameNextItem(context: Context, branch: Branch, frame: ForkFrame): void {
  const { variables } = context.state;
  const { over } = context.step(frame.path, 'fork');
  const rows = rowsOfFrame(context.state, branch, frame);
  if (rows || (frame.isOverRows && !over?.key)) {
    if (!rows || prepareRows(context, branch, frame, rows)) openFork(context, branch, frame);
    return;
  }
  const [itemsName, keysName] = [HIDDEN.items(frame), HIDDEN.keys(frame)];
  const [items, keys] = [itemsName, keysName].map((name) => variables.get(branch.id, name)) as [Value[], Value[]];
  const item = items[keys.length];
  if (item === undefined || !over?.key) {
    // A skipped item has null for its key.
    if (keys.includes(null)) {
      variables.set(
        branch.id,
        itemsName,
        items.filter((_, index) => keys[index] !== null),
      );
      variables.set(
        branch.id,
        keysName,
        keys.filter((key) => key !== null),
      );
    }
    frame.total = (variables.get(branch.id, keysName) as Value[]).length;
    openFork(context, branch, frame);
    return;
  }

  const given = new Map<string | undefined, Value>().set(over.index, keys.length).set(over.as, item);
  const key = toKey(evaluate(over.key, new BranchScope(context, branch, given)), "an item's");
  const { taken, count } = indexes.get(keys) ?? { taken: new Set<Value>(), count: 0 };
  for (const earlier of keys.slice(count)) taken.add(earlier);
  indexes.set(keys, { taken, count: keys.length });
  if (taken.has(key) && !over.skipDuplicates) throw duplicateKey(key);
  variables.edit(branch.id, keysName, [], [['push', taken.has(key) ? null : key]], context.world.limits);
}
