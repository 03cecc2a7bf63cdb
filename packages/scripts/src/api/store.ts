import { isStoreName, STORE_NAME, withOwnSeals } from '@stepwell/actions';
import { checkLimit, encode, fromPlain, withoutTags } from '@stepwell/expressions';
import { parseExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { z } from 'zod';
import { type Host, type HostCalls, hostCall, orDigits } from '../host.ts';

const SORTS = { key: 'key', createdAt: 'created_at', updatedAt: 'updated_at' } as const;

/** A collection, a key or an id. A number counts as its digits. */
export const name = z
  .union([z.string(), z.number(), z.bigint()], 'must be text')
  .transform((given) => withoutTags(String(given)))
  .refine(isStoreName, `must be ${STORE_NAME}`);
const address = { collection: name, key: name };
const paging = { limit: z.int().min(0).default(Number.MAX_SAFE_INTEGER), offset: z.int().min(0).default(0) };
const ordering = {
  sort: z.enum(['key', 'createdAt', 'updatedAt']).default('key'),
  order: z.enum(['asc', 'desc']).default('asc'),
};

function toDocument(
  { context }: Host,
  { key, data, created_at, updated_at }: store.DocumentRow,
): Record<string, unknown> {
  const { sealing } = context.secrets;
  return {
    key,
    data: parseExact(sealing?.seals.handOver(data, sealing.scope) ?? data),
    createdAt: created_at,
    updatedAt: updated_at,
  };
}

function holds(data: unknown, text: string): boolean {
  if (typeof data === 'string' || typeof data === 'bigint') return String(data).toLowerCase().includes(text);
  return typeof data === 'object' && data !== null && Object.values(data).some((one) => holds(one, text));
}

/** Under the lock that a flow's `store.set` takes, so that its `ifEquals` holds against scripts too. */
function change<T>({ engine, context }: Host, key: store.DocumentKey, write: (db: store.Db) => Promise<T>): Promise<T> {
  return engine.db.transaction().execute(async (db) => {
    await store.lockNames(db, [store.documentLock(key)]);
    context.signal.throwIfAborted();
    return write(db);
  });
}

const checkSize = ({ context }: Host, bytes: number): void =>
  checkLimit(context.limits, 'valueBytes', bytes, 'without a lower "limit", the list');

export const STORE_CALLS: HostCalls = {
  'store.put': hostCall(
    { ...address, data: z.unknown().refine((data) => data !== undefined, 'is missing') },
    (args, host) => {
      // A flow must be able to read it.
      const json = encode(withOwnSeals(fromPlain(args.data), host.context.secrets));
      return change(host, args, async (db) => store.putDocument(db, args, json, await store.readClock(db)));
    },
  ),
  'store.get': hostCall(address, async (key, host) => {
    const row = await store.findDocument(host.engine.db, key);
    return row ? toDocument(host, row) : null;
  }),
  'store.delete': hostCall(address, (key, host) =>
    change(host, key, async (db) => {
      const existed = (await store.findDocument(db, key)) !== undefined;
      await store.deleteDocument(db, key);
      return existed;
    }),
  ),
  'store.list': hostCall(
    { collection: name, options: z.strictObject({ ...paging, ...ordering }).prefault({}) },
    async ({ collection, options }, host) => {
      const page = { ...options, sort: SORTS[options.sort] };
      checkSize(host, await store.weighDocuments(host.engine.db, collection, page));
      return (await store.listDocuments(host.engine.db, collection, page)).map((row) => toDocument(host, row));
    },
  ),
  // Postgres cannot look into JSON that holds NUL, and what it takes for lower case depends on its locale.
  'store.search': hostCall(
    { collection: name, text: orDigits(z.string().toLowerCase()), options: z.strictObject(paging).prefault({}) },
    async ({ collection, text, options: { limit, offset } }, host) => {
      const found = [];
      let [matches, bytes] = [0, 0];
      for await (const row of store.scanDocuments(host.engine.db, collection)) {
        host.context.signal.throwIfAborted();
        if (found.length === limit) break;
        const document = toDocument(host, row);
        if (!holds(document.data, text) || ++matches <= offset) continue;
        bytes += Buffer.byteLength(row.data);
        checkSize(host, bytes);
        found.push(document);
      }
      return found;
    },
  ),
  'store.count': hostCall({ collection: name }, ({ collection }, { engine }) =>
    store.countDocuments(engine.db, collection),
  ),
  'store.clear': hostCall({ collection: name }, ({ collection }, { engine }) =>
    store.clearCollection(engine.db, collection),
  ),
  'store.collections': hostCall({}, async (_, { engine }) =>
    (await store.listCollections(engine.db)).map(({ collection }) => collection),
  ),
};
