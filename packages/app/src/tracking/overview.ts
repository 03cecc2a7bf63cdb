import * as store from '@stepwell/store';
import { flowOf } from './flow.ts';
import { textOf } from './views.ts';

const KINDS: Record<
  store.TrackedAttentionRow['kind'],
  { severity: 'critical' | 'error' | 'warning'; message: string }
> = {
  expired_lease: { severity: 'critical', message: 'Its lease has expired.' },
  dead_item: { severity: 'error', message: 'It is dead.' },
  failed_item: { severity: 'error', message: 'It has failed.' },
  retry_ready: { severity: 'warning', message: 'Its retry is due.' },
  failed_run: { severity: 'error', message: 'The run has failed.' },
};

export type Counts = Record<string, number>;

export const sum = (rows: readonly { count: number }[]): number => rows.reduce((all, { count }) => all + count, 0);

/** Names are users' text, so they are counted in a Map. */
export function countBy<Key extends string>(
  key: Key,
  rows: readonly (Record<Key, string> & { count: number })[],
): Counts {
  const counts = new Map<string, number>();
  for (const row of rows) counts.set(row[key], (counts.get(row[key]) ?? 0) + row.count);
  return Object.fromEntries(counts);
}

export async function readAttention(db: store.Db, scope: store.TrackedScope, limit: number) {
  return (await store.listTrackedAttention(db, scope, limit)).map((row) => ({
    kind: row.kind,
    ...KINDS[row.kind],
    workflowName: row.workflow,
    runId: row.run,
    itemId: row.item,
    itemKey: row.key,
    stage: row.stage,
    state: row.state,
    timestamp: row.at.toISOString(),
    lastError: textOf(row.last_error),
  }));
}

export async function readOverview(db: store.Db, scope: store.TrackedScope, attentionLimit: number) {
  const [runs, totals] = [await store.countTrackedRuns(db, scope), await store.listTrackedTotals(db, scope)];
  return {
    workflows: await store.listTrackedWorkflows(db),
    runs: { total: sum(runs), statuses: countBy('status', runs) },
    items: { total: sum(totals), states: countBy('state', totals) },
    stages: Object.entries(countBy('stage', totals)).map(([stage, total]) => ({
      stage,
      total,
      states: countBy(
        'state',
        totals.filter((one) => one.stage === stage),
      ),
    })),
    flow: flowOf(totals),
    ...(await store.countTrackedWaits(db, scope)),
    attention: await readAttention(db, scope, attentionLimit),
  };
}
