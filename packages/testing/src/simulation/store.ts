import { ActionError, type TableEffect } from '@stepwell/actions';
import { copy, encode, equals, shorten, type Value, type ValueMap } from '@stepwell/expressions';

const show = (value: Value): string => shorten(encode(value), 100);

/** Does an effect on a store in memory, whose keys are `KEY`, or `COLLECTION/KEY` outside the default collection. */
export function applyEffect(store: ValueMap, { name, args }: TableEffect): Value {
  if (!('collection' in args)) throw new Error(`${name} needs a database`);
  const key = args.collection === 'default' ? args.key : `${args.collection}/${args.key}`;
  const stored = store.get(key);
  if (name === 'store.get') return copy(stored === undefined ? args.default : stored);
  if (name !== 'store.set') return store.delete(key);
  const { ifEquals, value } = args;
  const isExpected = (expected: Value): boolean =>
    stored === undefined ? expected === null || equals(args.default, expected) : equals(stored, expected);
  if (ifEquals !== undefined && !isExpected(ifEquals)) {
    const found = stored === undefined ? 'has no value' : `is ${show(stored)}`;
    const message = `"${args.key}" ${found}, and "ifEquals" is ${show(ifEquals)}`;
    throw new ActionError({ code: 'conflict', message, isPermanent: true });
  }
  store.set(key, copy(value));
  return value;
}
