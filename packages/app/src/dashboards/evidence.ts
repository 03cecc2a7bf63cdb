import type { Link } from '@stepwell/contract';
import { type Engine, isRunId, SILENT_MS } from '@stepwell/engine';
import { shorten } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import { NotFound } from '../errors.ts';
import { readAttention } from '../tracking/overview.ts';
import { getRun } from '../tracking/reading.ts';
import { toRun } from '../tracking/views.ts';
import type { Facts } from './facts.ts';

const SHOWN_ERROR = 200;
const SHOWN_ATTENTION = 10;

export type Total = Omit<store.TrackedTotal, 'module'>;

/** What a ledger holds of one dashboard. */
export interface Evidence {
  /** The ledger that scripts keep, or the items of a YAML workflow's run. */
  readonly source: 'scripts' | 'run';
  /** The one that was asked for, or else the newest. */
  readonly run: { readonly id: string; readonly status: string; readonly startedAt: string | null } | null;
  /** What `totals` covers. It leads to those items. */
  readonly scope: { readonly workflow?: string; readonly run?: string };
  readonly totals: readonly Total[];
  /** Always of `run` alone. */
  readonly modules: readonly { readonly module: string; readonly state: string; readonly count: number }[];
  /** The first few. */
  readonly attention: readonly { readonly severity: string; readonly message: string; readonly link: Link }[];
}

export async function readEvidence(engine: Engine | undefined, facts: Facts, run?: string): Promise<Evidence> {
  const { ledgerName: workflow, workflows } = facts;
  const source = workflows.some(({ name, isYaml }) => isYaml && name === workflow) ? 'run' : 'scripts';
  const found = engine && workflow && (await (source === 'run' ? ofRun : ofScripts)(engine, facts, workflow, run));
  if (!found && run !== undefined) throw new NotFound(`There is no run "${run}" of "${facts.dashboard.id}".`);
  return { source, ...(found || { run: null, scope: { workflow }, totals: [], modules: [], attention: [] }) };
}

type Found = Omit<Evidence, 'source'> | undefined;

/** Items outlive their runs, so without a chosen run the counts are of the whole workflow. */
async function ofScripts(engine: Engine, { workspace }: Facts, workflow: string, chosen?: string): Promise<Found> {
  const { db } = engine;
  const run =
    chosen === undefined
      ? (await store.listTrackedRuns(db, { workflow }, { limit: 1 })).map(toRun)[0]
      : await getRun({ engine, workspace }, chosen);
  if (run && run.workflowName !== workflow) return undefined;
  const scope = chosen === undefined ? { workflow } : { run: chosen };
  const entries = await readAttention({ engine, workspace }, scope, SHOWN_ATTENTION);
  return {
    run: run ? { id: run.id, status: run.status, startedAt: run.startedAt } : null,
    scope,
    totals: await store.listTrackedTotals(db, scope),
    modules: run ? await store.listTrackedTotals(db, { run: run.id }) : [],
    attention: entries.map(({ severity, message, workflowName, itemKey, runId, lastError }) => ({
      severity,
      message: `${itemKey ?? runId}: ${message}${lastError ? ` Last error: ${shorten(lastError, SHOWN_ERROR)}` : ''}`,
      link: {
        to: 'ledger',
        filter: itemKey === null ? { run: String(runId) } : { workflow: workflowName, key: itemKey },
      },
    })),
  };
}

async function ofRun({ db }: Engine, _facts: Facts, workflow: string, chosen?: string): Promise<Found> {
  if (chosen !== undefined && !isRunId(chosen)) return undefined;
  const run =
    chosen === undefined ? (await store.listRuns(db, { workflow }, 1))[0] : await store.findRunSummary(db, chosen);
  if (run?.workflow !== workflow) return undefined;
  const entries = await store.listAttention(db, { run: run.id }, SILENT_MS, SHOWN_ATTENTION);
  return {
    run: { id: run.id, status: run.status, startedAt: run.started_at?.toISOString() ?? null },
    scope: { run: run.id },
    totals: (await store.listItemTotals(db, run.key)).map((total) => ({ ...total, queue: null })),
    modules: await store.countChildRuns(db, run.key),
    attention: entries.map(({ kind, at, cause, count }) => ({
      severity: kind === 'due_retry' ? 'warning' : 'error',
      message: `${count} × ${kind.replace('_', ' ')}${at ? ` at ${at}` : ''}${cause ? `: ${cause}` : ''}`,
      link: { to: 'run', filter: { run: run.id, ...(kind === 'dead_item' && { stage: String(at), state: 'dead' }) } },
    })),
  };
}
