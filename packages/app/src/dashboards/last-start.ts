import type { DashboardView } from '@stepwell/contract';
import { type Db, listRuns } from '@stepwell/store';
import { scriptWorkflowName } from '@stepwell/workspace';
import type { Facts } from './facts.ts';

/** An entry script that fails may leave nothing in the ledger, so its own run is the only sign of that. */
export async function readLastStart(db: Db | undefined, { dashboard }: Facts): Promise<DashboardView['lastStart']> {
  if (!db || dashboard.entryScript === undefined) return null;
  const [run] = await listRuns(db, { workflow: scriptWorkflowName(dashboard.entryScript) }, 1);
  if (!run) return null;
  const error: { message: string } | null = JSON.parse(run.error ?? 'null');
  return { id: run.id, status: run.status, error: error?.message ?? null, createdAt: run.created_at.toISOString() };
}
