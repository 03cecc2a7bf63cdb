import { deleteKey, setKey } from './keys.ts';
import type { Value, ValueMap } from './value.ts';

export type Key = string | number;

/** One in-place change to a list or a map. Edits are stored as they are, which is why they are tuples. */
export type Edit =
  | [operation: 'push' | 'prepend', value: Value]
  | [operation: 'set', value: Value, key: Key]
  | [operation: 'delete', value: null, key: string];

/** Applies an edit that the function which made it has checked against this container. */
export function applyEdit(container: Value[] | ValueMap, edit: Edit): void {
  if (Array.isArray(container)) {
    if (edit[0] === 'set') container[Number(edit[2])] = edit[1];
    else if (edit[0] === 'push') container.push(edit[1]);
    else container.unshift(edit[1]);
  } else if (edit[0] === 'set') setKey(container, String(edit[2]), edit[1]);
  else if (edit[0] === 'delete') deleteKey(container, edit[2]);
}
