import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import * as store from '../src/index.ts';
import { openDatabase } from './support.js';

const { db, ask } = await openDatabase();

const READ = `
  select sum(pg_stat_get_xact_tuples_returned(oid))::int as rows from pg_class where relname like 'queue_items%'`;

/** The rows and index entries that Postgres reads to work one item in each order. */
const rowsRead = () =>
  db.transaction().execute(async (transaction) => {
    const [before] = await ask(READ, transaction);
    expect(await store.listVacancies(transaction)).toHaveLength(1);
    for (const strategy of ['fifo', 'round-robin', 'round-robin']) {
      const run = randomUUID();
      const { ticket } = await store.checkOutNext(transaction, 'deep', strategy, { run });
      await store.settleItems(transaction, [run]);
      await store.releaseCheckouts(transaction, [{ run, id: 1 }]);
      await store.commitCheckout(transaction, ticket);
    }
    await store.releaseOrphanedCheckouts(transaction);
    await store.queueTotals(transaction);
    await store.listQueueItems(transaction, 'deep', 'pending', { limit: 1, maxBytes: 100 });
    return (await ask(READ, transaction))[0].rows - before.rows;
  });

test('the next item is found without a scan, whatever Postgres knows of the table', async () => {
  await store.startPools(db, [{ queue: 'deep', definition: 'any', concurrency: 1, dequeue: 'fifo' }]);
  await store.enqueueItem(db, { queue: 'other', dataJson: '1' });
  await ask('analyze stepwell.queue_items');
  await ask(`
    insert into stepwell.queue_items (queue, id, priority, group_key, max_retries, data)
    select 'deep', n, n % 3, n / 2, 3, '{}' from generate_series(1, 10000) as n`);
  const unawares = await rowsRead();
  await ask('analyze stepwell.queue_items');
  for (const rows of [unawares, await rowsRead()]) expect(rows).toSatisfy((count) => count > 0 && count < 100);
  expect(await store.queueTotals(db, 'deep')).toMatchObject([{ pending: 9994, checkedOut: 0, processed: 6 }]);
});

test("the active layer's pool lies over the root's, and a started one over both", async () => {
  const pool = (layer) => ({ layer, queue: 'shared', definition: 'any', concurrency: 1, dequeue: 'fifo' });
  const statuses = async () =>
    (await store.listPools(db))
      .filter(({ queue }) => queue === 'shared')
      .map(({ layer, isStarted, status }) => `${isStarted ? 'started' : layer} ${status}`);
  await store.replacePools(db, [pool(null), pool('crawl')]);
  expect(await statuses()).toEqual(['null working', 'crawl inactive']);
  await store.setActiveLayer(db, 'crawl');
  await store.startPools(db, [pool(null)]);
  expect(await statuses()).toEqual(['started working', 'crawl overridden', 'null overridden']);
  await store.stopPools(db, 'shared');
  await store.replacePools(db, [pool('crawl')]);
  expect(await statuses()).toEqual(['crawl stopped']);
  await store.setActiveLayer(db, 'crawl');
  expect(await statuses()).toEqual(['crawl working']);
});

test("old runs of a pool's script are dropped with their logs, unless an item links to them", async () => {
  await store.lockQueue(db, 'old');
  await ask(`
    insert into stepwell.runs (key, id, root, depth, queue, kind, workflow, definition, status, options, inputs, finished_at)
    select md5(n::text)::uuid, n, md5(n::text)::uuid, 0, 'old', case when n = 2 then 'workflow' else 'script' end,
      case when n = 2 then 'flow' else 'script:a.js' end, '',
      'completed', '{}', '{}', now() + n * interval '1s' from generate_series(1, 6) as n`);
  await ask(`insert into stepwell.logs select key, 1, now(), id, null, 'info', '""' from stepwell.runs`);
  await ask(`update stepwell.queue_items set state = 'dead', run = md5('1')::uuid where queue = 'other'`);
  expect(await store.dropOldItemRuns(db, 2, 100)).toBe(2);
  expect((await ask('select path from stepwell.logs order by 1')).map(({ path }) => path)).toEqual([
    '1',
    '2',
    '5',
    '6',
  ]);
  const listed = async (filter) => (await store.listRuns(db, filter, 10)).map(({ id }) => id).sort();
  expect([await listed({}), await listed({ workflow: 'script:a.js' })]).toEqual([['2'], ['1', '5', '6']]);
});

test('the counts of a closed connection are kept', async () => {
  await ask(`insert into stepwell.queue_counts values ('folded', -1, 'processed', 2), ('folded', -2, 'processed', 3)`);
  await store.foldQueueCounts(db);
  expect(await ask(`select count from stepwell.queue_counts where queue = 'folded'`)).toEqual([{ count: 5 }]);
});
