import fs from 'node:fs';
import path from 'node:path';
import type { Parsed } from '@stepwell/contract';
import { Refusal } from '@stepwell/machine';
import { readText, scriptWorkflow } from '@stepwell/workspace';
import type { Context, Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { resumePools } from '../queues/handlers.ts';
import { findRun } from '../runs/find.ts';
import { idFor, startRun } from '../starts/start.ts';
import { resumable } from './actions.ts';
import { findDashboard, listDashboards, readDashboard } from './reader.ts';

async function start(
  { dashboard, id: given, inputs }: Parsed<'dashboards.start'>,
  context: Context,
): Promise<{ run: string }> {
  const { entryScript, isEnabled, reason } = (await readDashboard(context, dashboard)).start;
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

  async 'dashboards.perform'({ action: id, ...input }, context) {
    const facts = await findDashboard(context, input.dashboard);
    const action = facts.dashboard.actions.find((one) => one.id === id);
    if (!action) throw new NotFound(`The operation "${input.dashboard}" has no action "${id}".`);
    if (action.kind === 'start') return start(input, context);
    if (action.kind !== 'resume-workers')
      throw new Refusal(`The action "${id}" is a link: there is nothing to perform.`);
    const reason = (await readDashboard(context, input.dashboard)).actions.find((one) => one.id === id)?.reason;
    if (reason) throw new Refusal(reason);
    const resumed = resumable(facts, action);
    for (const queue of resumed) await resumePools(context.engine, queue);
    return { resumed };
  },
} satisfies Handlers;
