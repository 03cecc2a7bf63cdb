import type { LayerView, Parsed } from '@stepwell/contract';
import { type Engine, entriesOf, fromFileRow } from '@stepwell/engine';
import { encode, withoutWholeFloats } from '@stepwell/expressions';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { onePage } from '../pages.ts';
import { countOnce } from '../receipts.ts';
import { enqueue, itemsOfQueue } from './items.ts';
import { describeQueues, getQueue } from './status.ts';
import { readViewRows } from './view-rows.ts';

/**
 * Resumes one queue's pool, or without a name all. It also restarts declared pools that a script has stopped.
 * Send the notice `queues` after the commit.
 */
export async function resumePools(db: store.Db, queue?: string): Promise<void> {
  await store.restartPools(db, queue);
  await store.setPaused(db, false, queue);
}

async function retry(db: store.Db, { queue, deadLetterId, upTo: mark }: Parsed<'queues.retry'>): Promise<number> {
  const [upTo, most = Number.POSITIVE_INFINITY] = mark?.split('.').map(Number) ?? [];
  const count = await store.retryDeadLetters(db, { queue, ticket: deadLetterId, upTo });
  // A letter gets its position before its death is committed, so one that the mark has not counted can lie below it.
  if (count > most) throw new Refusal(`The queue "${queue}" has more dead letters than were counted. Read it again.`);
  if (count > 0 || deadLetterId === undefined) return count;
  throw new NotFound(`The queue "${queue}" has no dead letter "${deadLetterId}".`);
}

/** The active folder's view replaces the root's of the same name, in any case. */
async function listViews({ db }: Engine): Promise<LayerView[]> {
  const views = entriesOf((await store.listFilesInForce(db, 'view')).map(fromFileRow), 'view');
  return [...new Map(views.map(({ file: _file, ...view }) => [view.name.toLowerCase(), view])).values()];
}

export const QUEUES = {
  'queues.list': async (_, { engine }) => onePage(await describeQueues(engine)),
  'queues.get': ({ queue }, { engine }) => getQueue(engine, queue),
  'queues.items': async ({ queue, id, ...query }, { engine }) =>
    itemsOfQueue(engine, (await getQueue(engine, queue)).name, id).read(query),

  async 'queues.enqueue'({ data = null, id, ...item }, { engine, idempotencyKey, reply }) {
    const receipt = await enqueue(engine, {
      ...item,
      id: id ?? idempotencyKey,
      dataJson: encode(withoutWholeFloats(data)),
    });
    if (!receipt.isAdded) reply.status = 200;
    return receipt;
  },

  'queues.clear': async ({ queue }, { engine }) => ({
    count: await store.clearQueue(engine.db, (await getQueue(engine, queue)).name),
  }),

  async 'queues.retry'(input, context) {
    await getQueue(context.engine, input.queue);
    const count = await countOnce(context, ['queues.retry', input], (db) => retry(db, input));
    await context.engine.notices.send(['queues']);
    return { count };
  },

  async 'queues.pause'({ queue }, context) {
    await getQueue(context.engine, queue);
    await countOnce(context, ['queues.pause', queue], (db) => store.setPaused(db, true, queue));
    return getQueue(context.engine, queue);
  },

  async 'queues.resume'({ queue }, context) {
    await getQueue(context.engine, queue);
    await countOnce(context, ['queues.resume', queue], (db) => resumePools(db, queue));
    await context.engine.notices.send(['queues']);
    return getQueue(context.engine, queue);
  },

  async 'queues.pauseAll'(_, context) {
    const { engine } = context;
    await countOnce(context, ['queues.pauseAll'], (db) => store.setPaused(db, true));
    return onePage(await describeQueues(engine));
  },

  async 'queues.resumeAll'(_, context) {
    const { engine } = context;
    await countOnce(context, ['queues.resumeAll'], resumePools);
    await engine.notices.send(['queues']);
    return onePage(await describeQueues(engine));
  },

  'views.list': async (_, { engine }) => onePage(await listViews(engine)),

  async 'views.rows'({ view: name, ...query }, { engine }) {
    const view = (await listViews(engine)).find((one) => one.name === name);
    if (!view) throw new NotFound(`There is no view "${name}".`);
    return readViewRows(engine, view, query);
  },
} satisfies Handlers;
