import fs from 'node:fs';
import path from 'node:path';
import type { Parsed } from '@stepwell/contract';
import { Refusal } from '@stepwell/machine';
import { readText, scriptWorkflow } from '@stepwell/workspace';
import type { Context, Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { resumePools } from '../queues/handlers.ts';
import { countOnce } from '../receipts.ts';
import { findRun } from '../runs/find.ts';
import { idFor, startRun } from '../starts/start.ts';
import { listDashboards, readDashboard } from './reader.ts';

async function start(
  { dashboard, id: given, inputs, entryScript: expected }: Parsed<'dashboards.start'>,
  context: Context,
): Promise<{ run: string }> {
  const { entryScript, isEnabled, reason } = (await readDashboard(context, dashboard)).start;
  if (expected !== undefined && expected !== entryScript)
    throw new Refusal(`The entry script of "${dashboard}" is no longer ${expected}.`);
  const id = given ?? (await idFor(context, 'operation', dashboard));
  // A repeat gives its run, also where a check has begun to fail since.
  if (entryScript === null || !(isEnabled || (await findRun(context.engine, id))))
    throw new Refusal(`The operation "${dashboard}" cannot be started. ${reason}`);
  await startRun(context, scriptWorkflow(entryScript), { id, inputs });
  return { run: id };
}

export const DASHBOARDS = {
  'dashboards.list': (_, context) => listDashboards(context),
  'dashboards.get': ({ dashboard, run }, context) => readDashboard(context, dashboard, run),
  'dashboards.start': start,

  async 'dashboards.script'({ dashboard, path: wanted }, context) {
    const { settings } = context.workspace;
    const { links, actions } = await readDashboard(context, dashboard);
    const isLinked = [...links, ...actions.map(({ link }) => link)].some(
      (link) => link?.to === 'script' && link.filter.path === wanted,
    );
    const file = path.resolve(settings.workspace, wanted);
    // The manifest alone decides what may be read, and it can name only scripts.
    if (!isLinked || !/\.(m?js|lua)$/.test(file) || !fs.existsSync(file))
      throw new NotFound(`The operation has no script ${wanted}.`);
    return { source: readText(file, settings.limits) };
  },

  async 'dashboards.perform'({ action: id, pools, ...input }, context) {
    const action = (await readDashboard(context, input.dashboard)).actions.find((one) => one.id === id);
    if (!action) throw new NotFound(`The operation "${input.dashboard}" has no action "${id}".`);
    if (action.kind === 'start') return start(input, context);
    if (action.kind !== 'resume-workers')
      throw new Refusal(`The action "${id}" is a link: there is nothing to perform.`);
    const answer = await countOnce(context, ['dashboards.perform', input.dashboard, id, pools], async (db) => {
      const resumed = action.pools.filter((queue) => pools?.includes(queue) ?? true);
      if (resumed.length === 0) throw new Refusal(action.reason ?? 'None of those pools is paused or stopped.');
      // In the order in which a pause of all pools locks them.
      for (const queue of resumed.toSorted()) await resumePools(db, queue);
      return { resumed };
    });
    await context.engine.notices.send(['queues']);
    return answer;
  },
} satisfies Handlers;
