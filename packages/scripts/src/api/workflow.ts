import { tracking } from '@stepwell/app';
import { checkLimit } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { z } from 'zod';
import type { Host, HostCalls } from '../host.ts';
import { count, fields, key, ledgerCall, metadata, name, priority, take, time } from './workflow-arguments.ts';
import { LEASE, WORKFLOW_MOVE_CALLS } from './workflow-moves.ts';

const [someName, someText, someTime] = [name.optional(), z.string().optional(), time.optional()];
const skip = count.default(0);

const ITEM = { priority: priority.optional(), nextRetryAt: someTime, metadata };
const newItem = fields({
  ...{ workflowName: name, itemKey: key, stage: name, state: name, itemType: someName, runId: someName },
  ...{ ...ITEM, maxAttempts: count.min(1).optional() },
});
const newState = fields({
  ...{ state: name, stage: someName, ...ITEM },
  ...{ leaseOwner: someName, leaseExpiresAt: someTime, lastError: someText, lastErrorType: someName },
});
const EVENT = { message: someText, idempotencyKey: key.optional(), metadata };
const FILTER = { workflowName: someName, runId: someName, stage: someName, state: someName, retryReadyAt: someTime };

function toFilter({ workflowName, runId, stage, state, retryReadyAt }: z.output<z.ZodObject<typeof FILTER>>) {
  return { workflow: workflowName, run: runId, stage, state, retryReadyAt };
}

async function findItem({ engine }: Host, ref: store.TrackedItemRef): Promise<tracking.Item | null> {
  const row = await store.findTrackedItem(engine.db, ref);
  return row ? tracking.toItem(row) : null;
}

const RUN_CALLS: HostCalls = {
  'workflow.runs.start': ledgerCall(
    { workflowName: name, options: fields({ source: someText, metadata }) },
    (given, host) => tracking.startRun(host, given.workflowName, given.options),
  ),
  'workflow.runs.get': ledgerCall({ runId: name }, async ({ runId }, { engine }) => {
    const run = await store.findTrackedRun(engine.db, runId);
    return run ? tracking.toRun(run) : null;
  }),
  'workflow.runs.list': ledgerCall(
    { query: fields({ workflowName: someName, status: someName, skip, take: take(100) }) },
    async ({ query: { workflowName: workflow, status, skip: offset, take: limit } }, { engine }) =>
      (await store.listTrackedRuns(engine.db, { workflow, status }, { offset, limit })).map(tracking.toRun),
  ),
  'workflow.runs.finish': ledgerCall({ runId: name, options: fields({ metadata }) }, ({ runId, options }, host) =>
    tracking.endRun(host, runId, 'completed', options),
  ),
  'workflow.runs.fail': ledgerCall(
    { runId: name, options: fields({ error: z.string(), metadata }, { textIs: 'error' }) },
    ({ runId, options }, host) => tracking.endRun(host, runId, 'failed', options),
  ),
};

const enqueuing = fields({
  queueName: z.string(),
  payload: z.unknown().optional(),
  item: newItem,
  queue: fields({ priority: z.number().optional(), maxRetries: z.number().optional(), group: someText }),
  event: fields({ eventType: someName, ...EVENT }),
});

const ITEM_CALLS: HostCalls = {
  'workflow.items.upsert': ledgerCall({ item: newItem }, ({ item }, host) => tracking.upsertItem(host, item)),
  'workflow.items.get': ledgerCall({ workflowName: name, itemKey: key }, ({ workflowName, itemKey }, host) =>
    findItem(host, { workflow: workflowName, key: itemKey }),
  ),
  'workflow.items.getById': ledgerCall({ id: name }, ({ id }, host) => findItem(host, { id })),
  'workflow.items.query': ledgerCall(
    { query: fields({ ...FILTER, skip, take: take(100) }) },
    async ({ query }, { engine }) =>
      (await store.listTrackedItems(engine.db, toFilter(query), { offset: query.skip, limit: query.take })).map(
        tracking.toItem,
      ),
  ),
  'workflow.items.setState': ledgerCall({ id: name, update: newState }, ({ id, update }, host) =>
    tracking.setState(host, id, update),
  ),
  'workflow.items.appendEvent': ledgerCall(
    {
      id: name,
      event: fields({ eventType: name, runId: someName, stage: someName, state: someName, error: someText, ...EVENT }),
    },
    ({ id, event }, host) => tracking.appendEvent(host, id, event),
  ),
  'workflow.items.getEvents': ledgerCall(
    { id: name, page: fields({ skip, take: take(200) }) },
    async ({ id, page }, { engine }) =>
      (await store.listTrackedEvents(engine.db, id, { offset: page.skip, limit: page.take })).map(tracking.toEvent),
  ),
  'workflow.items.attachArtifact': ledgerCall(
    {
      id: name,
      artifact: fields({ artifactKind: name, artifactRef: key, eventId: someName, role: someName, metadata }),
    },
    ({ id, artifact }, host) => tracking.attachArtifact(host, id, artifact),
  ),
  'workflow.items.getArtifacts': ledgerCall({ id: name }, async ({ id }, { engine }) =>
    (await store.listTrackedArtifacts(engine.db, id)).map(tracking.toArtifact),
  ),
  'workflow.items.claimNext': ledgerCall(
    { filter: fields(FILTER), options: fields({ ...LEASE, leaseOwner: someName, take: take(1) }) },
    ({ filter, options }, host) =>
      tracking.claimNext(host, toFilter(filter), { leaseOwner: host.context.run.id, ...options }, options.take),
  ),
  'workflow.items.enqueue': ledgerCall({ request: enqueuing }, async ({ request }, host) => {
    checkLimit(
      host.engine.limits,
      'valueBytes',
      Buffer.byteLength(stringifyExact(request.payload ?? null)),
      'the payload',
    );
    return tracking.enqueueTracked(host, request);
  }),
};

export const WORKFLOW_CALLS: HostCalls = { ...RUN_CALLS, ...ITEM_CALLS, ...WORKFLOW_MOVE_CALLS };
