import {
  checkReplayable,
  checkRunId,
  type Definition,
  type Engine,
  handSealsOver,
  itemRunRefusal,
  lineageOf,
  type RunOptions,
  submitRuns,
} from '@stepwell/engine';
import { decode, encode, type ValueMap } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { findStep, isBeforeStart, Refusal, stepsByPath, stepsFrom } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import type { Asker } from '../access/callers.ts';
import { startersOf } from '../decisions/approvers.ts';
import { decide } from '../decisions/decide.ts';
import { noSuchRun } from '../errors.ts';
import { readKeptVariables } from '../runs/variables.ts';
import { listApprovals, toAsks } from './approvals.ts';
import { checkNothingStranded, listApprovalsAbove } from './fork-checks.ts';
import { notEnded } from './paused.ts';
import { correctedFor } from './planner.ts';

interface Fork {
  readonly step: string;
  readonly newId: string;
  readonly corrected?: Definition;
  /** Done in the transaction that marks the run as taken over. */
  alongside?(db: store.Db): Promise<void>;
}

/** Starts the run `newId` at a step, with the inputs and the variables that `run` had there. */
export async function forkRun(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  { step, newId, corrected, alongside }: Fork,
): Promise<void> {
  const { db } = engine;
  checkRunId(newId);
  if (run.queue !== null) throw itemRunRefusal(run);
  const original = await engine.definitions.get(db, run.definition);
  const definition = corrected ? correctedFor(original.program, corrected) : original;
  const { program } = definition;
  checkReplayable({ row: run, original: original.program, program });
  const { from, variables, keptAt } = await variablesBefore(engine, run, program, step);
  const known = await store.findRunSummary(db, newId);
  const { origin }: RunOptions = JSON.parse(known?.options ?? '{}');
  if (known && (origin?.run !== run.id || origin.step !== from))
    throw new Refusal(`There is another run "${newId}" already.`);
  if (known) return;
  const isSkipped = isBeforeStart(program, from);
  const ahead = new Set(stepsFrom(program, from).map(({ path }) => path));
  const reading = { db, definitions: engine.definitions, limits: engine.limits };
  await checkNothingStranded(reading, run, from, (path) => isSkipped(path) && !ahead.has(path));

  const { ref, debug, cwd }: RunOptions = JSON.parse(run.options);
  const readInputs = async () => decode(((await store.readRunValues(db, run.id)) ?? noSuchRun(run.id)).inputs);
  const inputs = (variables.get('args') ?? (await readInputs())) as ValueMap;
  variables.delete('args');
  const starters = new Set(await startersOf(db, run)).add(asker.actor);
  const lineage = { ...lineageOf(run.options), starters: [...starters] };
  const approvals = await listApprovals(reading, run, ({ entry, path }) => entry < keptAt && isSkipped(path));
  approvals.unshift(...(await listApprovalsAbove(reading, run)));
  const asks = toAsks(reading, approvals, { key: run.key, program }, `A fork of run ${run.id} starts at step ${from}`);
  const key = uuid();
  const handOver = async (values: ValueMap) =>
    decode(await handSealsOver(db, encode(values), key, run.root)) as ValueMap;
  const carried = { inputs: await handOver(inputs), variables: await handOver(variables) };
  // One that a step has removed stays removed.
  const declared = (original.program.attributes ?? []).map(([name]) => [name, null] as const);
  const attributes = new Map([...declared, ...(decode(run.attributes ?? '{}') as ValueMap)]);
  const start = {
    key,
    id: newId,
    attributes,
    startedBy: asker.actor,
    ...carried,
    ref,
    debug,
    cwd,
    origin: { run: run.id, step: from },
    lineage,
  };

  // The mark comes first, so that no replay can do the fork's work beside it, also after a crash.
  let earlier: string[] = [];
  await decide(engine, run, asker, 'fork', { from, run: newId }, async ({ db: locked, active }) => {
    await alongside?.(locked);
    if (active && (await store.listPauses(locked, run.root)).length > 0) throw await notEnded(locked, run);
    const [{ taken_over_by: first }] = (await store.readRunSummaries(locked, [run.key])) as [store.RunSummary];
    earlier = first === null ? [] : await store.takeOverForks(locked, first, newId);
    await store.setTakenOver(locked, run.key, newId);
  });
  try {
    await submitRuns(engine, definition, [{ ...start, asks: asks.length > 0 ? asks : undefined }]);
  } finally {
    const fork = await store.findRunSummary(db, newId);
    if (!fork || fork.status === 'rejected') {
      await store.setTakenOver(db, run.key, run.taken_over_by);
      for (const key of earlier) await store.setTakenOver(db, key, null);
    }
  }
}

/** The top-level step, or the step of a graph, that `written` names, and the run's variables as they were when it first got there. */
async function variablesBefore(
  engine: Engine,
  run: store.RunSummary,
  program: Program,
  written: string,
): Promise<{ from: string; variables: ValueMap; keptAt: number }> {
  const { db } = engine;
  const { path: from, parent } = findStep(program, written);
  const around = stepsByPath(program).get(parent ?? '');
  const isInGraph = around?.kind === 'fork' && around.plan !== undefined;
  if (parent !== null && !isInGraph)
    throw new Refusal(`A new run starts at a top-level step, and "${from}" is inside "${from.split('/')[0]}".`);
  // A graph keeps its steps' results when it ends, and the machine drops those that the new run is to make again.
  if (isInGraph && !run.finished_at)
    throw new Refusal(`Run ${run.id} has not ended, so its steps' results are not all known.`);
  const { reached, variables, keptAt } = await readKeptVariables(db, run.key, isInGraph ? undefined : from);
  if (reached < 0) throw new Refusal(`Run ${run.id} never reached "${from}", so its variables there are not known.`);
  return { from, variables, keptAt };
}
