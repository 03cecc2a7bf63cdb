import { fields, type TrackedItem } from '@stepwell/contract';
import * as store from '@stepwell/store';
import type { Installation } from '../context.ts';
import { check } from '../input.ts';
import type { ItemSource } from '../ledger/item-source.ts';
import { page } from '../pages.ts';
import { notFound } from './basics.ts';
import * as views from './views.ts';

export async function withQueueEntries(db: store.Db, rows: readonly store.TrackedItemRow[]): Promise<TrackedItem[]> {
  const entries = await store.readQueueEntries(db, rows);
  return rows.map((row) => ({
    ...views.toItem(row),
    module: row.module,
    queueName: row.queue,
    queueEntry: entries.get(row.id) ?? null,
  }));
}

/** Highest priority first, and then oldest. */
export function trackedItems(db: store.Db, filter: store.TrackedItemFilter): ItemSource<TrackedItem> {
  return {
    async read({ state, cursor, limit }) {
      const [priority = 0, arrival = 0] = check('cursor', fields.trackingCursor, cursor)?.split('.').map(Number) ?? [];
      const after = cursor === undefined ? undefined : { priority, arrival };
      const rows = await store.listTrackedItems(db, { ...filter, state }, { after, limit: limit + 1 });
      const { data, next } = page(rows, limit, (row) => `${row.priority}.${row.arrival}`);
      return { data: await withQueueEntries(db, data), next };
    },
    summarise: ({
      id,
      itemKey: key,
      stage,
      state,
      attemptCount: attempts,
      lastError: error,
      runId: run,
      updatedAt,
    }) => ({
      ...{ id, key, stage, state, attempts, error, run, updatedAt },
    }),
  };
}

export async function getItem({ engine }: Installation, id: string): Promise<store.TrackedItemRow> {
  return (await store.findTrackedItem(engine.db, { id })) ?? notFound(`item "${id}"`);
}

export async function getRun({ engine }: Installation, id: string): Promise<views.Run> {
  return views.toRun((await store.findTrackedRun(engine.db, id)) ?? notFound(`run "${id}"`));
}
