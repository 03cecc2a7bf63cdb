import { tracking } from '@stepwell/app';
import type { TrackedItemRef } from '@stepwell/store';
import { z } from 'zod';
import type { Host, HostCalls } from '../host.ts';
import { fields, key, ledgerCall, metadata, name, time } from './workflow-arguments.ts';

const { moveItem, TrackingError } = tracking;
const MAX_LEASE_MS = 365 * 24 * 3600 * 1000;

export const LEASE = { leaseDurationMs: z.number().positive().max(MAX_LEASE_MS).optional(), nowUtc: time.optional() };
const OUTCOME = { leaseOwner: name.optional(), metadata };
const FAILURE = { ...OUTCOME, error: z.string(), errorType: name.optional(), nextRetryAt: time.optional() };

const item = fields({ id: name.optional(), workflowName: name.optional(), itemKey: key.optional() }, { textIs: 'id' });

function refOf({ id, workflowName, itemKey }: z.output<typeof item>): TrackedItemRef {
  if (id !== undefined) return { id };
  if (workflowName !== undefined && itemKey !== undefined) return { workflow: workflowName, key: itemKey };
  throw new TrackingError('InvalidItemId', 'Name the item by its id, or by "workflowName" and "itemKey".');
}

const ENVELOPE = z.object({
  version: z.literal(1),
  itemId: name,
  workflowName: name,
  itemKey: key,
  runId: name.nullable(),
  payload: z.unknown(),
});
const QUEUED = z.object({ kind: z.literal('queue'), queue: z.string(), item: z.object({ data: ENVELOPE }) });

function currentOf({ trigger }: Host) {
  const { data } = QUEUED.safeParse(trigger);
  if (!data)
    throw new TrackingError('InvalidRequest', 'This script is not working an item of g.workflow.items.enqueue.');
  const { version: _, ...envelope } = data.item.data;
  return { queueName: data.queue, queueItemId: envelope.itemId, ...envelope };
}

/** The owners that executions have named in their claims. Any other's is its run's id. */
const owners = new WeakMap<Host, string>();
const ownerOf = (host: Host): string => owners.get(host) ?? host.context.run.id;

/** One operation, for any item and for the one that a pool's script is working. */
function moveCalls<Options extends object>(
  verb: string,
  options: z.ZodType<Options>,
  move: (options: Options) => ReturnType<typeof tracking.moves.claim>,
): HostCalls {
  return {
    [`workflow.items.${verb}`]: ledgerCall({ item, options }, async (given, host) =>
      moveItem(host, refOf(given.item), move(given.options)),
    ),
    [`worker.workflow.${verb}`]: ledgerCall({ options }, async (given, host) =>
      moveItem(host, { id: currentOf(host).itemId }, move({ ...given.options, presumedOwner: ownerOf(host) })),
    ),
  };
}

export const WORKFLOW_MOVE_CALLS: HostCalls = {
  ...moveCalls('complete', fields(OUTCOME), tracking.moves.complete),
  ...moveCalls('fail', fields(FAILURE, { textIs: 'error' }), tracking.moves.fail),
  ...moveCalls('release', fields(OUTCOME), tracking.moves.release),
  ...moveCalls('retry', fields({ nextRetryAt: time.optional() }), tracking.moves.retry),
  ...moveCalls('deadLetter', fields({ reason: z.string(), metadata }, { textIs: 'reason' }), tracking.moves.deadLetter),
  'worker.workflow.getContext': ledgerCall({}, async (_, host) => currentOf(host)),
  'worker.workflow.getItem': ledgerCall({}, async (_, host) =>
    tracking.toItem(await tracking.getItem(host, currentOf(host).itemId)),
  ),
  'worker.workflow.claim': ledgerCall(
    { options: fields({ ...LEASE, leaseOwner: name.optional() }) },
    async ({ options }, host) => {
      const leaseOwner = options.leaseOwner ?? ownerOf(host);
      const claimed = await moveItem(
        host,
        { id: currentOf(host).itemId },
        tracking.moves.claim({ ...options, leaseOwner }),
      );
      owners.set(host, leaseOwner);
      return claimed;
    },
  ),
};
