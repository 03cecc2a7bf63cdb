import { byFamily, type Parsed } from '@stepwell/contract';
import { encode, withoutWholeFloats } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { requireRole } from '../access/callers.ts';
import type { Context, Handlers } from '../context.ts';
import { NotFound } from '../errors.ts';
import { answerRun, awaitRun, awaitRuns, getRun, getRuns, outcomesOf, viewRuns } from '../runs/find.ts';
import { checkAdmitted, idFor } from '../starts/start.ts';
import { compileSource } from '../workflows/catalog.ts';
import { forkRun } from './fork.ts';
import { recoverItems } from './recover.ts';
import { planReplay, replayRuns } from './replay.ts';
import type { ReplayRequest } from './request.ts';

function modeOf({ onward, itemsOnly }: { onward?: boolean; itemsOnly?: boolean }): ReplayRequest['mode'] {
  if (onward && itemsOnly) throw new InputError('a replay is either "onward" or "itemsOnly"');
  return onward ? 'onward' : itemsOnly ? 'itemsOnly' : undefined;
}

async function toRequest(context: Context, input: Omit<Parsed<'runs.replayMany'>, 'runs'>): Promise<ReplayRequest> {
  const { items, stage, cause, fanOut, rewind, inPlace, source, file } = input;
  if (source !== undefined) requireRole(context.caller, 'admin', 'Giving workflow text');
  const definition = source === undefined ? undefined : await compileSource(context, source, file);
  return { filter: { items, stage, cause, fanOut }, definition, rewind, isInPlace: inPlace, mode: modeOf(input) };
}

export const REPLAY = {
  async 'runs.replay'(input, context) {
    const { engine, asker } = context;
    const { run, wait, from, set, plan, others = [], bulk: isBulk, ageMs } = input;
    const common = await toRequest(context, input);
    if (from !== undefined) {
      const newId = input.id ?? (await idFor(context, 'from', run));
      await forkRun(engine, await getRun(engine, run), asker, { step: from, newId, corrected: common.definition });
      checkAdmitted(await awaitRun(context, newId));
      context.reply.status = 201;
      return answerRun(context, newId, wait);
    }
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
    const found = await viewRuns(engine, [...new Set(runs)]);
    for (const run of found)
      if (run.takenOverBy) errors.set(run.id, `It has been taken over by its fork ${run.takenOverBy}.`);
    for (const family of byFamily(found.filter(({ id }) => !errors.has(id)))) {
      const ids = family.map(({ id }) => id);
      for (const id of ids) errors.set(id, null);
      try {
        await replayRuns(engine, await getRuns(engine, ids), asker, request);
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof NotFound)) throw error;
        for (const id of ids) errors.set(id, error.message);
      }
    }
    return outcomesOf(runs, errors);
  },

  async 'runs.recoverItems'({ run, action, reason, onward, itemsOnly, ...filter }, { engine, asker }) {
    const recovery = { action, reason, filter, mode: modeOf({ onward, itemsOnly }) };
    return recoverItems(engine, await getRun(engine, run), asker, recovery);
  },
} satisfies Handlers;
