import type { RunView } from '@stepwell/contract';
import { RawJson } from '@stepwell/sdk/json';
import { viewRunsWithin } from '../access/scope.ts';
import type { Context, Handlers } from '../context.ts';
import { Problem } from '../errors.ts';
import { awaitRun, readValues } from '../runs/find.ts';
import { startRun } from '../starts/start.ts';
import { findWorkflow } from '../workflows/catalog.ts';
import { deliver } from './webhooks.ts';

const JOB_STATUSES: Record<RunView['status'], string> = {
  ...{ queued: 'queued', running: 'running', waiting: 'running' },
  ...{ completed: 'success', failed: 'failed', cancelled: 'canceled', rejected: 'rejected' },
};

/** A run as Deplite shows a job. */
async function toJob({ engine }: Context, { id, status, error, ...run }: RunView) {
  return {
    jobId: id,
    status: error?.code === 'timeout' ? 'timeout' : JOB_STATUSES[status],
    statusUrl: `/v1/jobs/${encodeURIComponent(id)}`,
    exitCode: status === 'completed' ? 0 : status === 'failed' ? (error?.exitCode ?? -1) : null,
    ...{ errorMessage: error?.message ?? null, reason: error?.code ?? null },
    ...{ queuedAt: run.createdAt, startedAt: run.startedAt, finishedAt: run.finishedAt },
    output: new RawJson(status === 'completed' ? (await readValues(engine, id)).output : null),
  };
}

async function awaitJob(context: Context, id: string, wait: number, idempotent: boolean) {
  const run = await awaitRun(context, id, wait);
  return { ...(await toJob(context, run)), idempotent, timedOut: wait > 0 && !run.finishedAt };
}

export const INTEGRATIONS = {
  'webhooks.deliver': ({ workflow, payload }, context) => deliver(context, workflow, payload),

  async 'revka.start'({ workflow, inputs, cwd }, context) {
    const { run } = await startRun(context, await findWorkflow(context, workflow), { inputs, cwd });
    return { run_id: run.id, workflow: run.workflow, status: 'pending' };
  },

  async 'deplite.start'({ workflow, workflowName = workflow, params: inputs, ref, debug, wait }, context) {
    const { run, isNew } = await startRun(context, await findWorkflow(context, workflowName), { inputs, ref, debug });
    return awaitJob(context, run.id, wait, !isNew);
  },

  async 'deplite.job'({ run: id }, context) {
    const [run] = await viewRunsWithin(context, [id]);
    if (!run) throw new Problem('job_not_found', `There is no run "${id}".`);
    return toJob(context, run);
  },
} satisfies Handlers;
