import type { AnyItem, Parsed } from '@stepwell/contract';
import { type Engine, patternOf, SILENT_MS } from '@stepwell/engine';
import { isPrintable } from '@stepwell/language';
import { RawJson } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { requireRuns, requireUnlimited } from '../access/scope.ts';
import type { Handlers } from '../context.ts';
import { asDownload } from '../files/download.ts';
import { mapPage, type Page, page } from '../pages.ts';
import { itemsOfQueue } from '../queues/items.ts';
import { getQueue } from '../queues/status.ts';
import { getRun } from '../runs/find.ts';
import { toAttemptRecord } from '../runs/views.ts';
import { trackedItems } from '../tracking/reading.ts';
import { allElements, listElements } from './elements.ts';
import type { ItemQuery, ItemSource } from './item-source.ts';
import { itemsOfRun, toItemView } from './items.ts';
import { readTotals } from './totals.ts';

const SOURCES: Record<Parsed<'items.list'>['source'], (engine: Engine, name: string) => Promise<ItemSource<unknown>>> =
  {
    run: async (engine, id) => itemsOfRun(engine.db, await getRun(engine, id)),
    queue: async (engine, name) => itemsOfQueue(engine, (await getQueue(engine, name)).name),
    tracking: async ({ db }, workflow) => trackedItems(db, { workflow }),
  };

async function summarised(source: ItemSource<unknown>, query: ItemQuery): Promise<Page<AnyItem>> {
  return mapPage(await source.read(query), source.summarise);
}

export const LEDGER = {
  async 'items.list'({ source, name, ...query }, context) {
    if (source === 'run') await requireRuns(context, [name]);
    else requireUnlimited(context.scope, 'What belongs to no workflow');
    return summarised(await SOURCES[source](context.engine, name), query);
  },

  async 'runs.items'({ run, key, state, cursor, limit, ...filter }, { engine }) {
    const source = itemsOfRun(engine.db, await getRun(engine, run), { ...filter, named: key });
    return source.read({ state, cursor: cursor?.toString(), limit });
  },

  'runs.itemElements': async ({ run, cursor = -1, limit, ...filter }, { engine }) =>
    listElements(engine, await getRun(engine, run), filter, cursor, limit),

  async 'runs.itemsCsv'({ run: id, ...filter }, { engine, signal, reply }) {
    const run = await getRun(engine, id);
    const { csvOfItems } = await import('@stepwell/actions/spreadsheets');
    reply.headers = asDownload(`${id}-${filter.state ?? 'items'}.csv`);
    return csvOfItems(allElements(engine, run, filter, signal));
  },

  async 'runs.itemEvents'({ run, item, cursor = 0, limit }, { engine }) {
    const rows = await store.listItemHistory(engine.db, (await getRun(engine, run)).key, item, cursor, limit + 1);
    return mapPage(
      page(rows, limit, ({ entry }) => entry),
      (row) => ({
        ...toAttemptRecord(row),
        ...{ input: new RawJson(row.input), output: new RawJson(row.output) },
      }),
    );
  },

  async 'runs.totals'({ run, causes }, { engine }) {
    const totals = await readTotals(engine.db, (await getRun(engine, run)).key);
    return { ...totals, causes: totals.causes.slice(0, causes) };
  },

  'runs.deadCounts': async ({ run }, { engine }) => store.countDeadInFamily(engine.db, (await getRun(engine, run)).key),

  async 'items.find'({ key, workflow, cursor, limit }, { engine, scope }) {
    const after = cursor ? { id: Number.parseInt(cursor, 10), run: cursor.slice(cursor.indexOf(':') + 1) } : undefined;
    const found = isPrintable(key)
      ? await store.findItems(engine.db, key, { workflow, within: patternOf(scope) }, after, limit + 1)
      : [];
    const views = found.map((item) => ({ run: item.run_id, workflow: item.workflow, ...toItemView(item) }));
    return page(views, limit, ({ id, run }) => `${id}:${run}`);
  },

  'attention.list': async ({ limit, ...filter }, { engine, scope }) => ({
    data: await store.listAttention(engine.db, { ...filter, within: patternOf(scope) }, SILENT_MS, limit),
  }),
} satisfies Handlers;
