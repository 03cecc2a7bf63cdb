import { byFamily } from '@stepwell/contract';
import { encode, withoutWholeFloats } from '@stepwell/expressions';
import { Refusal } from '@stepwell/machine';
import { requireRuns, viewRunsWithin } from '../access/scope.ts';
import type { Handlers } from '../context.ts';
import { NotFound, Problem } from '../errors.ts';
import { answerRun, awaitRun, awaitRuns, getRun, getRuns, outcomesOf } from '../runs/find.ts';
import { checkAdmitted, idFor } from '../starts/start.ts';
import { forkRun } from './fork.ts';
import { checkReach } from './reach.ts';
import { recoverItems } from './recover.ts';
import { planReplay, replayRuns } from './replay.ts';
import { modeOf, toRequest } from './written.ts';

export const REPLAY = {
  async 'runs.replay'(input, context) {
    const { engine, asker } = context;
    const { run, wait, from, set, plan, others = [], bulk: isBulk, ageMs } = input;
    const common = await toRequest(context, input);
    if (from !== undefined) {
      const newId = input.id ?? (await idFor(context, 'from', run));
      const original = await getRun(engine, run);
      await checkReach(engine.db, [original], context.scope);
      await forkRun(engine, original, asker, { step: from, newId, corrected: common.definition });
      checkAdmitted(await awaitRun(context, newId));
      context.reply.status = 201;
      return answerRun(context, newId, wait);
    }
    await requireRuns(context, others);
    const targets = await getRuns(engine, [...new Set([run, ...others])]);
    const request = { ...common, setJson: set && encode(withoutWholeFloats(set)), plan, isBulk, ageMs };
    if (input.dryRun) return planReplay(engine, targets, asker, request);
    const replay = await replayRuns(engine, targets, asker, request);
    if (wait > 0) await awaitRuns(context, [run, ...replay.reopened.map(({ id }) => id)], wait);
    return { ...(await answerRun(context, run)), replay };
  },

  async 'runs.replayMany'({ runs, ...input }, context) {
    const { engine, asker } = context;
    const request = await toRequest(context, input);
    const errors = new Map<string, string | null>();
    const found = await viewRunsWithin(context, [...new Set(runs)], errors);
    for (const run of found)
      if (run.takenOverBy) errors.set(run.id, `It has been taken over by its fork ${run.takenOverBy}.`);
    for (const family of byFamily(found.filter(({ id }) => !errors.has(id)))) {
      const ids = family.map(({ id }) => id);
      for (const id of ids) errors.set(id, null);
      try {
        await replayRuns(engine, await getRuns(engine, ids), asker, request);
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof NotFound || error instanceof Problem)) throw error;
        for (const id of ids) errors.set(id, error.message);
      }
    }
    return outcomesOf(runs, errors);
  },

  async 'runs.recoverItems'({ run, action, reason, onward, itemsOnly, ...filter }, { engine, asker, scope }) {
    const recovery = { action, reason, filter, scope, mode: modeOf({ onward, itemsOnly }) };
    return recoverItems(engine, await getRun(engine, run), asker, recovery);
  },
} satisfies Handlers;
