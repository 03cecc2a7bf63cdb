import { inspectRateLimits } from '@stepwell/engine';
import { countSlots, readActiveLayer } from '@stepwell/store';
import { FolderExists, makeFolder, TEMPLATES, WorkspaceError } from '@stepwell/workspace';
import { mayRead } from '../access/scope.ts';
import type { Handlers } from '../context.ts';
import { Problem } from '../errors.ts';
import { onePage } from '../pages.ts';
import { countOnce } from '../receipts.ts';
import { findWorkflow, listTools, listWorkflows } from './catalog.ts';
import { listFaults } from './faults.ts';
import { activateFolder, listFolders } from './folders.ts';
import { toToolView } from './tools.ts';
import { listTriggers } from './triggers.ts';
import { toDefinitionView, toWorkflowView } from './views.ts';

export const WORKFLOWS = {
  'workflows.list': async (_, context) => onePage((await listWorkflows(context)).map(toWorkflowView)),
  'workflows.get': async ({ workflow }, context) => toDefinitionView(await findWorkflow(context, workflow)),
  'triggers.list': async ({ workflow }, context) =>
    onePage((await listTriggers(context.engine, workflow)).filter((trigger) => mayRead(context, trigger.workflow))),

  async 'workflows.limits'({ workflow }, context) {
    const [{ program }, { db }] = [await findWorkflow(context, workflow), context.engine];
    const { concurrency, cooldown, bucket, name } = program;
    const { tokens, refusal } = await inspectRateLimits(db, program);
    return {
      concurrency: concurrency
        ? { limit: concurrency.limit, isPerKey: concurrency.key !== undefined, ...(await countSlots(db, name)) }
        : null,
      cooldownMs: cooldown?.afterMs ?? null,
      bucket: bucket ? { ...bucket, tokens } : null,
      refusal,
    };
  },

  'workflows.faults': async (_, { engine }) => onePage(await listFaults(engine)),

  async 'tools.list'(_, context) {
    const tools = [...(await listTools(context)).values()];
    return onePage(await Promise.all(tools.map((tool) => toToolView(context, tool))));
  },

  'folders.list': async (_, context) => ({
    active: await readActiveLayer(context.engine.db),
    ...onePage(await listFolders(context)),
  }),

  async 'folders.switch'(input, context) {
    await countOnce(context, ['folders.switch', input], (db) => activateFolder(db, context, input));
    await context.engine.notices.send(['queues']);
    return { active: await readActiveLayer(context.engine.db) };
  },

  'folders.templates': async () => onePage(TEMPLATES.map(({ name, summary }) => ({ name, summary }))),

  async 'folders.create'({ name, template }, context) {
    try {
      const { files, next } = await countOnce(context, ['folders.create', name, template], async () =>
        makeFolder(context.workspace, name, template),
      );
      return { name, files, commands: next.map((words) => `stepwell ${words}`) };
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      throw new Problem(error instanceof FolderExists ? 'exists' : 'refused', error.message);
    }
  },
} satisfies Handlers;
