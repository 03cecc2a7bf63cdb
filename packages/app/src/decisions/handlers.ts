import { type Parsed, parentsFirst } from '@stepwell/contract';
import { recoverTasks } from '@stepwell/engine';
import { encode } from '@stepwell/expressions';
import type { Context, Handlers } from '../context.ts';
import { answerRun, getRun, outcomesOf, viewRuns } from '../runs/find.ts';
import { answerApproval, decide, sendSignal } from './decide.ts';

/** Once this resolves, no further attempt starts in the run or its children, but for those of `finally` steps. */
async function cancel({ engine, asker }: Context, id: string): Promise<void> {
  const run = await getRun(engine, id);
  if (run.finished_at) return;
  await decide(engine, run, asker, 'cancel', {}, async ({ active }) => active?.cancel());
  if (engine.database.isEmbedded) await recoverTasks(engine, run.root);
}

async function answer({ run, ...approval }: Parsed<'runs.approve'>, context: Context, isApproved: boolean) {
  const { engine, asker } = context;
  await answerApproval(engine, await getRun(engine, run), asker, { ...approval, isApproved });
  return answerRun(context, run);
}

export const DECISIONS = {
  'runs.approve': (input, context) => answer(input, context, true),
  'runs.reject': (input, context) => answer(input, context, false),

  async 'runs.signal'({ run, name, payload }, context) {
    const { engine, asker } = context;
    await sendSignal(engine, await getRun(engine, run), asker, name, encode(payload));
    return answerRun(context, run);
  },

  async 'runs.cancel'({ run }, context) {
    await cancel(context, run);
    return answerRun(context, run);
  },

  async 'runs.cancelMany'({ runs }, context) {
    const found = await viewRuns(context.engine, runs);
    for (const { id } of parentsFirst(found)) await cancel(context, id);
    return outcomesOf(runs, new Map(found.map(({ id }) => [id, null])));
  },
} satisfies Handlers;
