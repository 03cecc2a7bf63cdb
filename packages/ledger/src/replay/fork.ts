import {
  checkReplayable,
  type Definition,
  type Engine,
  itemRunRefusal,
  lineageOf,
  type Reading,
  type RunOptions,
  readEnded,
} from '@stepwell/engine';
import { decode, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, callsOf, type Path, type Program } from '@stepwell/language';
import { findStep, isBeforeStart, pastChildrenOf, Refusal, stepsByPath, stepsFrom } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { type Asker, actorOf } from '../actors.ts';
import { startersOf } from '../approvers.ts';
import { decide } from '../decide.ts';
import { readKeptVariables } from '../kept-variables.ts';
import { noSuchRun } from '../not-found.ts';
import { isRunId, submitRuns } from '../submit.ts';
import { type Approval, listApprovals, toAsks } from './approvals.ts';
import { correctedFor } from './planner.ts';

/** Starts the run `newId` at a step, with the inputs and the variables that `run` had there. */
export async function forkRun(
  engine: Engine,
  run: store.RunSummary,
  asker: Asker,
  { step, newId, corrected }: { step: string; newId: string; corrected?: Definition },
): Promise<void> {
  const { db } = engine;
  if (run.queue !== null) throw itemRunRefusal(run);
  const original = await engine.definitions.get(db, run.definition);
  const definition = corrected ? correctedFor(run, corrected) : original;
  const { program } = definition;
  checkReplayable({ row: run, original: original.program, program });
  const { from, variables, keptAt } = await variablesBefore(engine, run, program, step);
  const known = isRunId(newId) ? await store.findRunSummary(db, newId) : undefined;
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
  const starters = new Set(await startersOf(db, run)).add(await actorOf(db, asker));
  const lineage = { ...lineageOf(run.options), starters: [...starters] };
  const approvals = await listApprovals(reading, run, ({ entry, path }) => entry < keptAt && isSkipped(path));
  approvals.unshift(...(await listApprovalsAbove(reading, run)));
  const asks = toAsks(reading, approvals, { key: run.key, program }, `A fork of run ${run.id} starts at step ${from}`);
  const start = { id: newId, inputs, ref, debug, cwd, origin: { run: run.id, step: from }, variables, lineage };

  // The mark comes first, so that no replay can do the fork's work beside it, also after a crash.
  let earlier: string[] = [];
  await decide(engine, run, asker, 'fork', { from, run: newId }, async ({ db: locked }) => {
    const [{ taken_over_by: first }] = (await store.readRunSummaries(locked, [run.key])) as [store.RunSummary];
    earlier = first === null ? [] : await store.takeOverForks(locked, first, newId);
    await store.setTakenOver(locked, run.key, newId);
  });
  try {
    await submitRuns(engine, definition, [{ ...start, asks: asks.length > 0 ? asks : undefined }]);
  } finally {
    const fork = isRunId(newId) ? await store.findRunSummary(db, newId) : undefined;
    if (!fork || fork.status === 'rejected') {
      await store.setTakenOver(db, run.key, run.taken_over_by);
      for (const key of earlier) await store.setTakenOver(db, key, null);
    }
  }
}

/** Neither the fork nor the run that it takes over could replay these items, or carry them on. */
async function checkNothingStranded(
  reading: Reading,
  run: store.RunSummary,
  from: Path,
  isSkipped: (path: Path) => boolean,
) {
  const { db } = reading;
  if (run.taken_over_by !== null) return;
  const [row] = (await store.readOpenRuns(db, [run.key])) as [store.OpenRun];
  const state = row.finished_at ? (await readEnded(reading, row)).state : undefined;
  const children = (state ? pastChildrenOf(state) : []).filter(({ path, isCaught }) => !isCaught && isSkipped(path));
  const hasDeadChildren = children.length > 0 && (await store.countDeadInFamily(db, run.key)).inChildren > 0;
  const dead =
    (await store.listFanOutsWithDead(db, run.key)).find(isSkipped) ?? (hasDeadChildren ? children[0]?.path : undefined);
  const lost = `which a new run from "${from}" would leave behind for good`;
  if (dead !== undefined)
    throw new Refusal(
      `Run ${run.id} has dead items at "${dead}", ${lost}. Replay them or give them up first, or start at that step.`,
    );
  const mended = state?.header.unseen?.find(({ step, items }) => items > 0 && isSkipped(step))?.step;
  const unseen = mended ?? children.find(({ isUnseen }) => isUnseen)?.path;
  if (unseen !== undefined)
    throw new Refusal(
      `Run ${run.id} has mended items at "${unseen}", ${lost}. Carry them on with --onward first, or start at that step.`,
    );
}

/** A child may have been started on an approval in a run above it. The children of other items are left out. */
async function listApprovalsAbove(reading: Reading, child: store.RunSummary): Promise<Approval[]> {
  const [parent] = child.parent === null ? [] : await store.readRunSummaries(reading.db, [child.parent]);
  if (!parent) return [];
  const calls = callsOf((await reading.definitions.get(reading.db, parent.definition)).program, CHILD_ACTION);
  const own = await listApprovals(
    reading,
    parent,
    ({ path, item }) => item === null || !calls.includes(path),
    child.key,
  );
  return [...(await listApprovalsAbove(reading, parent)), ...own];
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
