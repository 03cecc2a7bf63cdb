import type { Link } from '@stepwell/contract';
import { isRunId, SILENT_MS } from '@stepwell/engine';
import { shorten } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import { NotFound } from '../errors.ts';
import { readAttention } from '../tracking/overview.ts';
import type { Facts } from './facts.ts';

const SHOWN_ERROR = 200;
const SHOWN_ATTENTION = 10;

export const SEVERITIES = ['critical', 'error', 'warning'] as const;
export type Severity = (typeof SEVERITIES)[number];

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
  /** By stage, the completed items that a script may still send on. */
  readonly finishing: ReadonlyMap<string, number>;
  /** What needs a person and does not show in `totals`, counted in full. */
  readonly troubles: readonly {
    readonly severity: Severity;
    readonly what: string;
    readonly count: number;
    readonly link: Link;
  }[];
  /** The first few. */
  readonly attention: readonly { readonly severity: string; readonly message: string; readonly link: Link }[];
}

export async function readEvidence(db: store.Db | undefined, facts: Facts, run?: string): Promise<Evidence> {
  const { ledgerName: workflow, workflows } = facts;
  const source = workflows.some(({ name, isYaml }) => isYaml && name === workflow) ? 'run' : 'scripts';
  const found = db && workflow && (await (source === 'run' ? ofRun : ofScripts)(db, workflow, run));
  if (!found && run !== undefined) throw new NotFound(`There is no run "${run}" of "${facts.dashboard.id}".`);
  const nothing = { run: null, totals: [], modules: [], finishing: new Map(), troubles: [], attention: [] };
  return { source, ...(found || { ...nothing, scope: { workflow } }) };
}

type Found = Omit<Evidence, 'source'> | undefined;

/** Items outlive their runs, so without a chosen run the counts are of the whole workflow. */
async function ofScripts(db: store.Db, workflow: string, chosen?: string): Promise<Found> {
  const run =
    chosen === undefined
      ? (await store.listTrackedRuns(db, { workflow }, { limit: 1 }))[0]
      : await store.findTrackedRun(db, chosen);
  if (chosen !== undefined && run?.workflow !== workflow) return undefined;
  const scope = chosen === undefined ? { workflow } : { run: chosen };
  const entries = await readAttention(db, scope, SHOWN_ATTENTION);
  return {
    run: run ? { id: run.id, status: run.status, startedAt: run.started_at.toISOString() } : null,
    scope,
    totals: await store.listTrackedTotals(db, scope),
    modules: run ? await store.listTrackedTotals(db, { run: run.id }) : [],
    finishing: await store.countFinishing(db, scope),
    troubles: await troublesOfScripts(db, workflow, scope),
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

async function troublesOfScripts(
  db: store.Db,
  workflow: string,
  scope: Evidence['scope'],
): Promise<Evidence['troubles']> {
  const { expiredLeases, retriesDue } = await store.countTrackedWaits(db, scope);
  const failed = (await store.countTrackedRuns(db, scope)).find(({ status }) => status === 'failed')?.count ?? 0;
  const [newest] = failed > 0 ? await store.listTrackedRuns(db, { workflow, status: 'failed' }, { limit: 1 }) : [];
  const to = (filter: Link['filter']): Link => ({ to: 'ledger', filter: { ...filter, ...scope } });
  return [
    {
      severity: 'critical',
      what: 'Items whose lease has expired',
      count: expiredLeases,
      link: to({ trouble: 'expired_lease' }),
    },
    { severity: 'error', what: 'Tracked runs that failed', count: failed, link: to({ run: newest?.id }) },
    { severity: 'warning', what: 'Items whose retry is due', count: retriesDue, link: to({ trouble: 'retry_due' }) },
  ];
}

const TROUBLES_OF_A_RUN = [
  ['expired_claim', 'critical', 'Steps whose worker has gone'],
  ['failed_run', 'error', 'Runs that failed'],
  ['due_retry', 'warning', 'Steps whose retry is due'],
] as const;

async function ofRun(db: store.Db, workflow: string, chosen?: string): Promise<Found> {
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
    finishing: new Map(),
    troubles: TROUBLES_OF_A_RUN.map(([kind, severity, what]) => ({
      ...{ severity, what, count: entries.find((entry) => entry.kind === kind)?.total ?? 0 },
      link: { to: 'summary', filter: { run: run.id } },
    })),
    attention: entries.map(({ kind, at, cause, count }) => ({
      severity: kind === 'due_retry' ? 'warning' : 'error',
      message: `${count} × ${kind.replace('_', ' ')}${at ? ` at ${at}` : ''}${cause ? `: ${cause}` : ''}`,
      link: { to: 'run', filter: { run: run.id, ...(kind === 'dead_item' && { stage: String(at), state: 'dead' }) } },
    })),
  };
}
