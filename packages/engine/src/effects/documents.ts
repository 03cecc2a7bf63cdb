import { checkIfEquals, storedOrDefault, type TableEffects } from '@stepwell/actions';
import { decode, encode, type Value } from '@stepwell/expressions';
import { type DocumentKey, deleteDocument, findDocument, documentLock as lock, putDocument } from '@stepwell/store';
import { handSealsOver } from '../seals.ts';
import type { EffectContext, Handler } from './handler.ts';

async function read({ db, run }: EffectContext, address: DocumentKey): Promise<Value | undefined> {
  const row = await findDocument(db, address);
  return row && decode(await handSealsOver(db, row.data, run.root));
}

export const get: Handler<TableEffects['store.get']> = {
  async plan(args, context) {
    return { value: storedOrDefault(args, await read(context, args)) };
  },
};

export const set: Handler<TableEffects['store.set']> = {
  lock,
  async plan(args, context) {
    const { db, now } = context;
    if (args.ifEquals !== undefined) checkIfEquals(args, await read(context, args));
    return { value: args.value, write: () => putDocument(db, args, encode(args.value), now) };
  },
};

export const remove: Handler<TableEffects['store.delete']> = {
  lock,
  async plan(args, { db }) {
    return { value: (await findDocument(db, args)) !== undefined, write: () => deleteDocument(db, args) };
  },
};
