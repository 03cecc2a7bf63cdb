import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { mapPage, page } from '../pages.ts';
import { notFound } from './basics.ts';
import { changeItems } from './bulk.ts';
import { readGraph } from './graph.ts';
import { readAttention, readOverview } from './overview.ts';
import { getItem, getRun, trackedItems, withQueueEntries } from './reading.ts';
import { endRun } from './runs.ts';
import { toArtifact, toEvent, toRun } from './views.ts';

const byArrival = ({ arrival }: { arrival: number }): number => arrival;

export const TRACKING = {
  'tracking.overview': ({ limit, ...scope }, { engine }) =>
    store.inSnapshot(engine.db, (db) => readOverview(db, scope, limit)),
  'tracking.attention': async ({ limit, ...scope }, { engine }) => ({
    data: await readAttention(engine.db, scope, limit),
  }),

  async 'tracking.causes'({ limit, ...scope }, { engine }) {
    const rows = await store.listTrackedCauses(engine.db, scope, limit);
    return { data: rows.map(({ causeCount: _, ...cause }) => cause), causeCount: rows[0]?.causeCount ?? 0 };
  },

  'tracking.graph': (scope, context) => readGraph(context, scope),

  async 'tracking.runs'({ cursor, limit, ...filter }, { engine }) {
    const runs = await store.listTrackedRuns(engine.db, filter, { after: cursor, limit: limit + 1 });
    return page(runs.map(toRun), limit, ({ id }) => id);
  },

  'tracking.run': ({ id }, context) => getRun(context, id),

  async 'tracking.cancelRun'({ id, reason }, context) {
    const run = await getRun(context, id);
    return run.finishedAt ? run : endRun(context, id, 'cancelled', { error: reason });
  },

  // An item and its queue entry are read at one moment, or one that has just moved on would seem to be in no queue.
  'tracking.items': ({ state, cursor, limit, ...filter }, { engine }) =>
    store.inSnapshot(engine.db, (db) => trackedItems(db, filter).read({ state, cursor, limit })),

  'tracking.item': ({ id }, { engine }) =>
    store.inSnapshot(engine.db, async (db) => {
      const row = (await store.findTrackedItem(db, { id })) ?? notFound(`item "${id}"`);
      const [item] = await withQueueEntries(db, [row]);
      return { ...(item as NonNullable<typeof item>), holder: (await store.findTrackedHolder(db, row)) ?? null };
    }),

  async 'tracking.events'({ id, cursor = 0, limit }, context) {
    await getItem(context, id);
    const rows = await store.listTrackedEvents(context.engine.db, id, { after: Number(cursor), limit: limit + 1 });
    return mapPage(page(rows, limit, byArrival), toEvent);
  },

  async 'tracking.artifacts'({ id, cursor = 0, limit }, context) {
    await getItem(context, id);
    const rows = await store.listTrackedArtifacts(context.engine.db, id, { after: Number(cursor), limit: limit + 1 });
    return mapPage(page(rows, limit, byArrival), toArtifact);
  },

  'tracking.retry': (input, context) => changeItems(context, 'retry', input),
  'tracking.cancel': (input, context) => changeItems(context, 'cancel', input),
  'tracking.deadLetter': (input, context) => changeItems(context, 'dead-letter', input),
} satisfies Handlers;
