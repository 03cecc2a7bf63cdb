import { ActionError, type TableEffects } from '@stepwell/actions';
import { decode, encode, equals, shorten, type Value, withoutWholeFloats } from '@stepwell/expressions';
import { type DocumentKey, deleteDocument, findDocument, documentLock as lock, putDocument } from '@stepwell/store';
import { handSealsOver } from '../seals.ts';
import type { EffectContext, Handler } from './handler.ts';

const show = (value: Value): string => shorten(encode(value), 100);

async function read({ db, run }: EffectContext, address: DocumentKey): Promise<Value | undefined> {
  const row = await findDocument(db, address);
  return row && decode(await handSealsOver(db, row.data, run.root));
}

export const get: Handler<TableEffects['store.get']> = {
  async plan(args, context) {
    const stored = await read(context, args);
    return { value: stored === undefined ? args.default : withoutWholeFloats(stored) };
  },
};

export const set: Handler<TableEffects['store.set']> = {
  lock,
  async plan(args, context) {
    const { db, now } = context;
    if (args.ifEquals !== undefined) compare(args, args.ifEquals, await read(context, args));
    return { value: args.value, write: () => putDocument(db, args, encode(args.value), now) };
  },
};

export const remove: Handler<TableEffects['store.delete']> = {
  lock,
  async plan(args, { db }) {
    return { value: (await findDocument(db, args)) !== undefined, write: () => deleteDocument(db, args) };
  },
};

function compare(args: TableEffects['store.set'], expected: Value, stored: Value | undefined): void {
  if (stored === undefined ? expected === null || equals(args.default, expected) : equals(stored, expected)) return;
  const wanted = show(expected);
  const message =
    stored === undefined
      ? `"${args.key}" has no value, and "ifEquals" is ${wanted}; if that is the default of store.get, add "default: ${wanted}" to store.set too`
      : `"${args.key}" is ${show(stored)}, and "ifEquals" is ${wanted}`;
  throw new ActionError({ code: 'conflict', message, isPermanent: true });
}
