import type { LayerView } from '@stepwell/contract';
import { type Engine, entriesOf, fromFileRow } from '@stepwell/engine';
import { encode, withoutWholeFloats } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { onePage } from '../pages.ts';
import { enqueue, itemsOfQueue } from './items.ts';
import { describeQueues, getQueue } from './status.ts';
import { readViewRows } from './view-rows.ts';

/** Resumes one queue's pool, or without a name all. It also restarts declared pools that a script has stopped. */
export async function resumePools({ db, notices }: Engine, queue?: string): Promise<void> {
  await store.restartPools(db, queue);
  await store.setPaused(db, false, queue);
  await notices.send(['queues']);
}

/** The active folder's view replaces the root's of the same name, in any case. */
async function listViews({ db }: Engine): Promise<LayerView[]> {
  const views = entriesOf((await store.listFilesInForce(db, 'view')).map(fromFileRow), 'view');
  return [...new Map(views.map(({ file: _file, ...view }) => [view.name.toLowerCase(), view])).values()];
}

export const QUEUES = {
  'queues.list': async (_, { engine }) => onePage(await describeQueues(engine)),
  'queues.get': ({ queue }, { engine }) => getQueue(engine, queue),
  'queues.items': async ({ queue, ...query }, { engine }) =>
    itemsOfQueue(engine, (await getQueue(engine, queue)).name).read(query),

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

  async 'queues.retry'({ queue, deadLetterId }, { engine }) {
    await getQueue(engine, queue);
    const count = await store.retryDeadLetters(engine.db, { queue, ticket: deadLetterId });
    await engine.notices.send(['queues']);
    if (count > 0 || deadLetterId === undefined) return { count };
    throw new NotFound(`The queue "${queue}" has no dead letter "${deadLetterId}".`);
  },

  async 'queues.pause'({ queue }, { engine }) {
    await store.setPaused(engine.db, true, (await getQueue(engine, queue)).name);
    return getQueue(engine, queue);
  },

  async 'queues.resume'({ queue }, { engine }) {
    await resumePools(engine, (await getQueue(engine, queue)).name);
    return getQueue(engine, queue);
  },

  async 'queues.pauseAll'(_, { engine }) {
    await store.setPaused(engine.db, true);
    return onePage(await describeQueues(engine));
  },

  async 'queues.resumeAll'(_, { engine }) {
    await resumePools(engine);
    return onePage(await describeQueues(engine));
  },

  'views.list': async (_, { engine }) => onePage(await listViews(engine)),

  async 'views.rows'({ view: name, ...query }, { engine }) {
    const view = (await listViews(engine)).find((one) => one.name === name);
    if (!view) throw new NotFound(`There is no view "${name}".`);
    return readViewRows(engine, view, query);
  },
} satisfies Handlers;
