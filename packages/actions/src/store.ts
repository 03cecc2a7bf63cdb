import type { ValueMap } from '@stepwell/expressions';
import { type Action, type ArgumentsOf, atLoad } from './action.ts';
import { invalidArguments } from './errors.ts';
import { means, optionalValue, text } from './schemas.ts';
import { tableEffect } from './table-action.ts';
import type { DocumentAddress } from './table-effects.ts';

const MAX_NAME_BYTES = 1000;
export const STORE_NAME = 'text of 1 to 1,000 bytes, without control characters';

/** For a collection and a key, in a workflow and in a script alike. */
export function isStoreName(name: string): boolean {
  return /^[^\p{Cc}\p{Cs}]+$/u.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
}

const name = text.refine(isStoreName);
const ADDRESS = {
  key: means("The value's name", name.describe(STORE_NAME)),
  collection: means('Default: `default`', name.default('default').describe(STORE_NAME)),
};

const addressOf = ({ collection, key }: ArgumentsOf<typeof ADDRESS>): DocumentAddress => ({ collection, key });

/** Here, unlike in other actions, an argument that is null differs from one that is left out. */
const set = tableEffect(
  'Keeps a value between runs, and gives it',
  {
    ...ADDRESS,
    value: means('What to store', optionalValue),
    ifEquals: means('Raises `conflict` unless the stored value equals this', optionalValue),
    default: means('What a key without a value counts as', optionalValue),
  },
  (args, _, given: ValueMap) => {
    if (!given.has('value')) throw invalidArguments('store.set needs "value"');
    return {
      name: 'store.set',
      args: {
        ...addressOf(args),
        value: args.value ?? null,
        ifEquals: given.get('ifEquals'),
        default: args.default ?? null,
      },
    };
  },
);

export const STORE_ACTIONS: Readonly<Record<string, Action>> = {
  'store.get': tableEffect(
    'Gives a kept value',
    { ...ADDRESS, default: means('What a key without a value counts as', optionalValue) },
    (args) => ({
      name: 'store.get',
      args: { ...addressOf(args), default: args.default ?? null },
    }),
  ),
  'store.set': atLoad(set, { value: { required: true } }),
  'store.delete': tableEffect('Forgets a kept value, and gives whether there was one', ADDRESS, (args) => ({
    name: 'store.delete',
    args: addressOf(args),
  })),
};
