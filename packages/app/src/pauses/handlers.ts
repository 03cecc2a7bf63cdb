import type { PauseView } from '@stepwell/contract';
import { patternOf } from '@stepwell/engine';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Context, Handlers } from '../context.ts';
import { onePage } from '../pages.ts';
import { countOnce } from '../receipts.ts';
import { findWorkflow } from '../workflows/catalog.ts';
import { listTriggers } from '../workflows/triggers.ts';

function toPauseView({ workflow, is_schedule, actor, reason, at }: store.WorkflowPause): PauseView {
  return { workflow, schedule: is_schedule, by: actor, reason, at: at.toISOString() };
}

/** A misspelt name would stop nothing. A workflow that is not published may still have runs. */
async function checkKnown(context: Context, workflow: string): Promise<void> {
  if (!(await store.hasRuns(context.engine.db, workflow))) await findWorkflow(context, workflow);
}

const nameOf = ({ by, reason, at }: Pick<PauseView, 'by' | 'reason' | 'at'>): string =>
  JSON.stringify([by, reason, at]);

export const PAUSES = {
  async 'workflows.pause'({ workflow, reason, schedule = false }, context) {
    const { engine, asker } = context;
    await checkKnown(context, workflow);
    if (schedule && !(await listTriggers(engine, workflow)).some(({ kind }) => kind === 'cron'))
      throw new Refusal(`${workflow} has no schedule to pause.`);
    const { actor } = asker;
    await countOnce(context, ['workflows.pause', workflow, reason, schedule], async (db) => {
      if (!(await store.pauseWorkflow(db, { workflow, is_schedule: schedule, actor, reason }))) return;
      const details = { reason, schedule: schedule || undefined };
      await store.recordAudit(db, { actor, action: 'pause', workflow, subject: workflow, details });
    });
    const all = await store.listWorkflowPauses(engine.db);
    return { data: all.filter((pause) => pause.workflow === workflow).map(toPauseView) };
  },

  async 'workflows.unpause'({ workflow, schedule = false, seen }, context) {
    const { asker } = context;
    const ended = await countOnce(context, ['workflows.unpause', workflow, schedule], async (db) => {
      const pauses = (await store.unpauseWorkflow(db, workflow, schedule)).map(toPauseView);
      // A second pause keeps the time of the first, so the time alone does not tell them apart.
      const other = pauses.find((pause) => seen?.every((one) => nameOf(one) !== nameOf(pause)));
      if (other) throw new Refusal(`${other.by} has paused ${workflow} since: ${other.reason}`);
      // At once, so that no later request gets a lock that is freed before the scheduler looks.
      await store.readmitLockRequests(db);
      const entry = { actor: asker.actor, action: 'unpause' as const, workflow, subject: workflow };
      if (pauses.length > 0) await store.recordAudit(db, { ...entry, details: { schedule: schedule || undefined } });
      return pauses;
    });
    if (ended.length === 0) await checkKnown(context, workflow);
    return { data: ended };
  },

  'pauses.list': async (_, { engine, scope }) =>
    onePage((await store.listWorkflowPauses(engine.db, patternOf(scope))).map(toPauseView)),
} satisfies Handlers;
