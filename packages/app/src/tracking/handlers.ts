import * as store from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { mapPage, page } from '../pages.ts';
import { changeItems } from './bulk.ts';
import { readGraph } from './graph.ts';
import { readAttention, readOverview } from './overview.ts';
import { getItem, getRun, trackedItems, withQueueEntries } from './reading.ts';
import { endRun } from './runs.ts';
import { toArtifact, toEvent, toRun } from './views.ts';

const byArrival = ({ arrival }: { arrival: number }): number => arrival;

export const TRACKING = {
  'tracking.overview': ({ limit, ...scope }, context) => readOverview(context, scope, limit),
  'tracking.attention': async ({ limit, ...scope }, context) => ({ data: await readAttention(context, scope, limit) }),
  'tracking.causes': async ({ limit, ...scope }, { engine }) => ({
    data: await store.listTrackedCauses(engine.db, scope, limit),
  }),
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

  'tracking.items': ({ state, cursor, limit, ...filter }, { engine }) =>
    trackedItems(engine.db, filter).read({ state, cursor, limit }),

  async 'tracking.item'({ id }, context) {
    const [item] = await withQueueEntries(context.engine.db, [await getItem(context, id)]);
    return item as NonNullable<typeof item>;
  },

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
