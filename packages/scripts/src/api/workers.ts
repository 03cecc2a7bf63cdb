import fs from 'node:fs';
import path from 'node:path';
import { permanentError } from '@stepwell/actions';
import { describeQueues } from '@stepwell/app';
import { toDefinitionRow } from '@stepwell/engine';
import { parseDurationMs } from '@stepwell/language';
import * as store from '@stepwell/store';
import { POOL_PACE, scriptWorkflow } from '@stepwell/workspace';
import { z } from 'zod';
import { type Host, type HostCalls, hostCall } from '../host.ts';
import { readScript } from '../script-file.ts';
import { queueName } from './queue.ts';

const entry = z
  .strictObject({
    queue: queueName,
    script: z.string().optional(),
    workflow: queueName.optional(),
    timeout: z
      .union([z.string(), z.number()])
      .transform((written) => parseDurationMs(String(written)))
      .refine(Boolean, 'must be a duration such as "30s"')
      .optional(),
    description: z.string().optional(),
    ...POOL_PACE,
  })
  .refine(({ script, workflow }) => !script !== !workflow, 'needs either "script" or "workflow"')
  .refine(({ workflow, timeout }) => !(workflow && timeout), '"timeout" is for scripts: a workflow has its own');

/** From the folder of the caller's workflow, or else from the root. One that could not run is refused now, not by each item. */
function findScript(given: string, { script, workspace }: Host): string {
  const level = /^workflows\/[^/]+(?=\/)/.exec(script)?.[0] ?? '.';
  const found = [level, '.']
    .map((folder) => path.posix.join(folder, given))
    .find((candidate) => fs.existsSync(path.join(workspace.settings.workspace, candidate)));
  if (found) return readScript(workspace.settings, found).path;
  throw permanentError('not_found', `there is no script ${given}`);
}

async function start(entries: readonly z.output<typeof entry>[], host: Host): Promise<void> {
  const { db, notices } = host.engine;
  const pools: Omit<store.Pool, 'layer'>[] = [];
  const definitions: store.DefinitionRow[] = [];
  for (const { script: given, throttle, timeout: timeoutMs, description: _, ...pool } of entries) {
    const script = given ? findScript(given, host) : undefined;
    const row = script === undefined ? undefined : toDefinitionRow(scriptWorkflow(script, { timeoutMs }));
    if (row) definitions.push(row);
    const intervalMs = throttle?.requestsPerMinute && 60_000 / throttle.requestsPerMinute;
    pools.push({ ...pool, script, definition: row?.hash, intervalMs });
  }
  // Together, or a prune could take a definition for unused.
  await db.transaction().execute(async (transaction) => {
    for (const row of definitions) await store.saveDefinition(transaction, row);
    await store.startPools(transaction, pools);
  });
  await notices.send(['queues']);
}

/** A stopped pool is listed only while its last items are under way. */
async function status({ engine }: Host): Promise<object[]> {
  return (await describeQueues(engine)).flatMap(({ name, pools: [pool], running, ...queue }) => {
    if (!pool || (['stopped', 'inactive'].includes(pool.status) && running === 0)) return [];
    return {
      queue: name,
      script: pool.script,
      workflow: pool.workflow,
      concurrency: pool.concurrency,
      activeWorkers: running,
      processed: queue.processed,
      failed: queue.failed,
      remaining: queue.pending,
      paused: queue.isPaused,
      activeRunOneCount: 0,
    };
  });
}

const oneOrAll = { queueName: queueName.optional() };

export const WORKER_CALLS: HostCalls = {
  'workers.start': hostCall({ options: z.object({ workers: z.array(entry) }) }, ({ options }, host) =>
    start(options.workers, host),
  ),
  'workers.stop': hostCall(oneOrAll, ({ queueName }, { engine }) => store.stopPools(engine.db, queueName)),
  'workers.pause': hostCall(oneOrAll, ({ queueName }, { engine }) => store.setPaused(engine.db, true, queueName)),
  'workers.resume': hostCall(oneOrAll, async ({ queueName }, { engine }) => {
    await store.setPaused(engine.db, false, queueName);
    await engine.notices.send(['queues']);
  }),
  'workers.status': hostCall({}, (_, host) => status(host)),
  'worker.getContext': hostCall({}, (_, { trigger }) => {
    if (trigger.kind === 'queue') return { item: trigger.item, queueName: trigger.queue, tabId: null };
    throw permanentError('no_item', 'no pool started this script, so it has no item');
  }),
};
