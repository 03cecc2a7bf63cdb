import { type BulkProgress, type BulkReport, UNFINISHED_STATUSES } from '@stepwell/contract';
import { patternOf } from '@stepwell/engine';
import * as store from '@stepwell/store';
import type { Context, Handlers } from '../context.ts';
import { badRequest } from '../errors.ts';
import { page } from '../pages.ts';
import { toRequest } from '../replay/written.ts';
import { readCounted } from '../runs/filter.ts';
import { findWorkflow } from '../workflows/catalog.ts';
import { advanceBulks } from './advance.ts';
import { findObstacle, proposeBackfill } from './backfill.ts';
import { begin, choosingRuns, toBulkView } from './begin.ts';
import { readTickMonth } from './days.ts';
import { getBulk } from './find.ts';
import { proposeUpgrade } from './upgrade.ts';

const SHOWN_UNDER_WAY = 100;
const UNFINISHED: readonly store.RunStatus[] = UNFINISHED_STATUSES;

async function progressOf(context: Context, id: string): Promise<BulkProgress> {
  const bulk = toBulkView(await getBulk(context, id));
  const { db } = context.engine;
  const underWay = await store.listUnderWay(db, id, SHOWN_UNDER_WAY);
  const isIdle = bulk.action === 'backfill' && bulk.status === 'running' && underWay.length === 0;
  return { ...bulk, underWay, obstacle: isIdle ? await findObstacle(db, id) : null };
}

function checkUnfinished(status: store.RunStatus | undefined, done: string): void {
  if (!status || UNFINISHED.includes(status)) return;
  throw badRequest([{ field: 'filter.status', detail: `a run that is ${status} has ended, and cannot be ${done}` }]);
}

export const BULKS = {
  async 'bulks.replay'({ source, ...written }, context) {
    const { status = 'failed' } = written.filter;
    if (UNFINISHED.includes(status))
      throw badRequest([
        { field: 'filter.status', detail: `a run that is ${status} has not ended, and cannot be replayed` },
      ]);
    // Otherwise its steps would run in place of any chosen workflow's steps of the same names.
    if (source !== undefined && written.filter.workflow === undefined)
      throw badRequest([{ field: 'filter.workflow', detail: 'must name the workflow that the corrected file is for' }]);
    const { definition } = await toRequest(context, { ...written, source });
    const request = { ...written, filter: { ...written.filter, status } };
    const filter = { ...(await readCounted(context, request)), isRoot: written.from !== undefined || undefined };
    return begin(context, { action: 'replay', request, definition, ...choosingRuns(context, filter) });
  },

  async 'bulks.cancel'(request, context) {
    checkUnfinished(request.filter.status, 'cancelled');
    const filter = { ...(await readCounted(context, request)), isUnfinished: true };
    return begin(context, { action: 'cancel', request, ...choosingRuns(context, filter) });
  },

  async 'bulks.upgrade'(request, context) {
    checkUnfinished(request.filter.status, 'upgraded');
    return begin(context, await proposeUpgrade(context, request));
  },

  'bulks.backfill': async (request, context) =>
    begin(context, proposeBackfill(context, await findWorkflow(context, request.workflow), request)),

  'workflows.ticks': async ({ workflow, month }, context) =>
    readTickMonth(context.engine.db, (await findWorkflow(context, workflow)).program, month),

  async 'bulks.list'({ cursor, limit }, { engine, scope }) {
    const rows = await store.listBulks(engine.db, patternOf(scope), limit + 1, cursor);
    return page(rows.map(toBulkView), limit, ({ id }) => id);
  },

  'bulks.get': ({ bulk }, context) => progressOf(context, bulk),

  async 'bulks.report'({ bulk }, context) {
    const view = toBulkView(await getBulk(context, bulk));
    const outcomes = { done: 0, skipped: 0, refused: 0, pending: view.total };
    const statuses: Partial<Record<store.RunStatus, number>> = {};
    for (const { outcome, status, count } of await store.totalEntries(context.engine.db, bulk)) {
      if (outcome) outcomes[outcome] += count;
      outcomes.pending -= count;
      if (outcome === 'done' && status) statuses[status] = count;
    }
    return { ...view, outcomes, statuses } satisfies BulkReport;
  },

  async 'bulks.entries'({ bulk, cursor = 0, limit, ...filter }, context) {
    await getBulk(context, bulk);
    const rows = await store.listEntries(context.engine.db, bulk, filter, cursor, limit + 1);
    const views = rows.map(({ position, run_id: run, tick, outcome, message, status }) => ({
      ...{ position, run, tick: tick?.toISOString() ?? null, outcome: outcome ?? ('pending' as const) },
      ...{ message: JSON.parse(message ?? 'null'), status },
    }));
    return page(views, limit, ({ position }) => position);
  },

  async 'bulks.stop'({ bulk }, context) {
    const { engine, asker } = context;
    const [workflow, another] = (await getBulk(context, bulk)).workflows;
    await engine.db.transaction().execute(async (db) => {
      const entry = {
        actor: asker.actor,
        action: 'stop' as const,
        subject: bulk,
        workflow: another ? undefined : workflow,
      };
      if (await store.stopBulk(db, bulk, asker.actor)) await store.recordAudit(db, entry);
    });
    return progressOf(context, bulk);
  },

  async 'bulks.advance'({ bulk }, context) {
    await getBulk(context, bulk);
    await advanceBulks(context.engine, context.signal, bulk);
    return progressOf(context, bulk);
  },
} satisfies Handlers;
