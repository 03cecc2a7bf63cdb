import { type Parsed, parentsFirst } from '@stepwell/contract';
import { encode } from '@stepwell/expressions';
import { viewRunsWithin } from '../access/scope.ts';
import type { Context, Handlers } from '../context.ts';
import { answerRun, getRun, outcomesOf } from '../runs/find.ts';
import { cancelRun } from './cancel.ts';
import { answerApproval, sendSignal } from './decide.ts';
import { readInbox } from './inbox.ts';

async function cancel({ engine, asker }: Context, id: string, reason: string | undefined): Promise<void> {
  await cancelRun(engine, await getRun(engine, id), asker, reason);
}

async function answer({ run, ...approval }: Parsed<'runs.approve'>, context: Context, isApproved: boolean) {
  const { engine, asker } = context;
  await answerApproval(engine, await getRun(engine, run), asker, { ...approval, isApproved });
  return answerRun(context, run);
}

export const DECISIONS = {
  'inbox.list': readInbox,
  'runs.approve': (input, context) => answer(input, context, true),
  'runs.reject': (input, context) => answer(input, context, false),

  async 'runs.signal'({ run, name, payload }, context) {
    const { engine, asker } = context;
    await sendSignal(engine, await getRun(engine, run), asker, name, encode(payload));
    return answerRun(context, run);
  },

  async 'runs.cancel'({ run, reason }, context) {
    await cancel(context, run, reason);
    return answerRun(context, run);
  },

  async 'runs.cancelMany'({ runs, reason }, context) {
    const errors = new Map<string, string | null>();
    for (const { id } of parentsFirst(await viewRunsWithin(context, runs, errors))) {
      await cancel(context, id, reason);
      errors.set(id, null);
    }
    return outcomesOf(runs, errors);
  },
} satisfies Handlers;
