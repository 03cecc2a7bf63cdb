import { setTimeout as sleep } from 'node:timers/promises';
import { permanentError } from '@stepwell/actions';
import { enqueue } from '@stepwell/app';
import { itemValue } from '@stepwell/engine';
import { encode, fromPlain, nameLimit, shorten, withoutTags } from '@stepwell/expressions';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { z } from 'zod';
import { type Host, type HostCalls, hostCall, orDigits } from '../host.ts';

const POLL_MS = 500;
const MAX_ERROR_LENGTH = 10_000;

export const queueName = z.string().refine(store.isQueueName, store.QUEUE_NAME_RULE);
const strategy = z.enum(store.STRATEGIES).default('fifo');

const name = queueName;
const paging = z.object({ limit: z.int().min(0).default(100), offset: z.int().min(0).default(0) }).prefault({});
const toItem = (row: store.QueueItemRow | undefined): unknown => (row ? parseExact(encode(itemValue(row))) : null);

/** The checkout belongs to this attempt, whose end puts it back if it is still open. */
function checkOut({ engine, context }: Host, queue: string, order: store.Strategy): Promise<unknown> {
  return engine.db.transaction().execute(async (db) => {
    if (!(await store.holdClaim(db, context.claim)))
      throw permanentError('interrupted', 'this execution has been given up');
    return toItem(await store.checkOutNext(db, queue, order, context.claim));
  });
}

async function waitForItem(host: Host, queue: string, order: store.Strategy, timeoutMs: number): Promise<unknown> {
  const { signal } = host.context;
  for (const end = performance.now() + timeoutMs; ; signal.throwIfAborted()) {
    const noticed = new AbortController();
    const stopListening = host.engine.notices.on('queues', () => noticed.abort());
    try {
      const item = await checkOut(host, queue, order);
      const leftMs = end - performance.now();
      if (item || leftMs <= 0) return item;
      await sleep(Math.min(leftMs, POLL_MS), undefined, { signal: noticed.signal }).catch(() => {});
    } finally {
      stopListening();
    }
  }
}

async function list(
  { engine: { db, limits } }: Host,
  queue: string,
  state: store.QueueItemState,
  page: { limit: number; offset?: number },
): Promise<unknown[]> {
  const { items, hasMore } = await store.listQueueItems(db, queue, state, { ...page, maxBytes: limits.valueBytes });
  if (!hasMore || items.length === page.limit) return items.map(toItem);
  throw permanentError(
    'limit',
    `only ${items.length} of these items fit ${nameLimit(limits, 'valueBytes')}: lower "limit"`,
  );
}

function noSuch(what: string, id: string): never {
  throw permanentError('not_found', `there is no ${what} "${id}"`);
}

export const QUEUE_CALLS: HostCalls = {
  'queue.enqueue': hostCall(
    {
      name,
      data: z.unknown().optional(),
      options: z
        .object({
          priority: z.number().nullish(),
          maxRetries: z.number().nullish(),
          group: orDigits(z.string().nullish()).optional(),
        })
        .default({}),
    },
    async ({ name, data = null, options: { priority, maxRetries, group } }, { engine, context }) => {
      const { results } = context.secrets;
      await enqueue(engine, {
        queue: name,
        dataJson: encode(results.hide(fromPlain(data))),
        priority: priority ?? undefined,
        maxRetries: maxRetries ?? undefined,
        group: withoutTags(results.text(group ?? '')),
      });
    },
  ),
  'queue.dequeue': hostCall({ name, options: z.object({ strategy }).prefault({}) }, ({ name, options }, host) =>
    checkOut(host, name, options.strategy),
  ),
  'queue.waitForItem': hostCall(
    { name, options: z.object({ strategy, timeout: z.number().default(30_000) }).prefault({}) },
    ({ name, options }, host) => waitForItem(host, name, options.strategy, options.timeout),
    { isAsync: true },
  ),
  'queue.commit': hostCall({ checkoutId: name }, async ({ checkoutId }, { engine }) => {
    if (!(await store.commitCheckout(engine.db, checkoutId))) noSuch('open checkout', checkoutId);
  }),
  'queue.abort': hostCall(
    { checkoutId: name, error: z.unknown().optional() },
    async ({ checkoutId, error = null }, { engine, context }) => {
      const text = typeof error === 'string' ? error : stringifyExact(error);
      const message = error === null ? undefined : shorten(context.secrets.masker.text(text), MAX_ERROR_LENGTH);
      const state = (await store.abortCheckout(engine.db, checkoutId, message)) ?? noSuch('open checkout', checkoutId);
      await engine.notices.send(['queues']);
      return state === 'dead';
    },
  ),
  'queue.peek': hostCall(
    { name },
    async ({ name }, host) => (await list(host, name, 'pending', { limit: 1 }))[0] ?? null,
  ),
  'queue.count': hostCall(
    { name },
    async ({ name }, { engine }) => (await store.queueTotals(engine.db, name))[0]?.pending ?? 0,
  ),
  'queue.list': hostCall({ name, options: paging }, ({ name, options }, host) => list(host, name, 'pending', options)),
  'queue.deadLetter': hostCall({ name, options: paging }, ({ name, options }, host) =>
    list(host, name, 'dead', options),
  ),
  'queue.retry': hostCall({ deadLetterId: name }, async ({ deadLetterId }, { engine }) => {
    if ((await store.retryDeadLetters(engine.db, { ticket: deadLetterId })) === 0) noSuch('dead letter', deadLetterId);
    await engine.notices.send(['queues']);
  }),
  'queue.clear': hostCall({ name }, async ({ name }, { engine }) => void (await store.clearQueue(engine.db, name))),
  'queue.queues': hostCall({}, async (_, { engine }) => (await store.queueTotals(engine.db)).map(({ queue }) => queue)),
  'queue.registerStrategy': hostCall({}, () => {
    const reason = "a strategy of one's own needs a count of every group at each turn";
    throw permanentError('unsupported', `${reason}, and is not supported: use "fifo" or "round-robin"`);
  }),
};
