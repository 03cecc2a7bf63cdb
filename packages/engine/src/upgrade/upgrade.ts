// Gives an unfinished run another definition, inside a checkpoint that holds its family's lock.
import { ValueError, type ValueMap } from '@stepwell/expressions';
import { InputError, type Program } from '@stepwell/language';
import { Busy, type OpenCall, Refusal, type RevisedCall, shortDigest, type Upgraded } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';
import { ActiveRun } from '../checkpoint/active-run.ts';
import type { Work } from '../checkpoint/work.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import { queueOf, routeOf } from '../delivery/routes.ts';
import { seenSteps, triedSteps } from '../replay/draft.ts';
import { checkKeptSignals, upgradeInputs } from './inputs.ts';

function stageOf({ kind, state }: store.OpenTask): OpenCall['stage'] {
  if (kind === 'call') return state === 'running' ? 'running' : 'due';
  return kind === 'signal' || kind === 'approval' ? 'asking' : 'begun';
}

async function readCalls(db: store.Db, { tasks }: Work, run: string): Promise<Map<number, OpenCall>> {
  const calls = (await store.listCallFacts(db, run)).map(({ id, hash, has_progress: hasProgress }) => {
    const task = tasks.get({ run, id }) as store.OpenTask;
    return [
      id,
      { stage: stageOf(task), hasProgress, hasCrashed: task.crashes > 0, digest: shortDigest(hash) },
    ] as const;
  });
  return new Map(calls);
}

/** Throws a Refusal, which must undo the checkpoint. Gives what the user is to be told. */
export async function upgradeRun(
  db: store.Db,
  work: Work,
  before: ActiveRun,
  definition: Definition,
): Promise<string[]> {
  const { row, state, program: original } = before;
  const { program } = definition;
  const stored = toDefinitionRow(definition);
  await store.saveDefinition(db, stored);
  // With every task locked, no attempt begins between the checks and the commit.
  const locked = await store.lockTasks(db, await store.listTaskKeys(db, row.key));
  for (const task of locked) work.tasks.load(task);
  if (row.version === 0) checkUnstarted(row, locked);
  await checkKeptSignals(db, work.limits, row.key, original, program);
  const { inputs, defaults } = await upgradeInputs(db, work.limits, before, program);

  row.definition = stored.hash;
  const run = new ActiveRun(row, program, state, work);
  work.runs.set(row.key, run);
  const notes = [...defaults.keys()].map((name) => `The input "${name}" gets a default.`);
  if (JSON.stringify(original.concurrency) !== JSON.stringify(program.concurrency))
    await changeSlot(db, work, run, inputs, locked);
  if (row.version === 0) return notes;

  const totals = await store.totalHistory(db, row.key);
  const [seen, tried] = [seenSteps(original, totals), triedSteps(totals)];
  const calls = await readCalls(db, work, row.key);
  const upgraded = run.feed({ kind: 'upgrade', original, seen, tried, calls, defaults }).upgraded as Upgraded;
  await reviseTasks(db, work, row.key, program, upgraded.calls);
  return [...notes, ...upgraded.notes];
}

function checkUnstarted({ options }: store.OpenRun, tasks: readonly store.OpenTask[]): void {
  const { origin }: RunOptions = JSON.parse(options);
  if (origin)
    throw new Refusal(`It is to start at "${origin.step}" with the variables of run ${origin.run}, and has yet to.`);
  if (tasks.some(({ state }) => state === 'running')) throw new Busy('It is just starting.');
}

async function changeSlot(
  db: store.Db,
  work: Work,
  { row, program }: ActiveRun,
  inputs: ValueMap,
  tasks: readonly store.OpenTask[],
) {
  try {
    if (await work.admission.changeSlot(db, program, row, inputs)) return;
  } catch (error) {
    throw error instanceof InputError || error instanceof ValueError
      ? new Refusal(`In this file, ${error.message}.`)
      : error;
  }
  // Nothing else would give a job to what has waited for the old slot.
  for (const task of tasks)
    if (task.state === 'ready' || (task.kind === 'start' && task.held_by === null)) work.tasks.requeue(task);
}

/** It waits for its turn. The scheduler brings that forward under a quicker throttle, but not without one. */
const isInLine = ({ kind, state, has_turn, wait, held_by }: store.OpenTask): boolean =>
  kind === 'call' && state === 'waiting' && has_turn && wait === null && held_by === null;

async function reviseTasks(
  db: store.Db,
  { tasks }: Work,
  run: string,
  { build }: Program,
  calls: readonly RevisedCall[],
) {
  const asked: number[] = [];
  const rows = calls.flatMap(
    ({ task: id, path, action, argsJson, label, host, keepsHost, timeoutMs, atMostOnce, throttle }) => {
      const task = tasks.get({ run, id });
      if (!task) return [];
      const queue = queueOf({ label, build, host: keepsHost ? routeOf(task.queue).host : host });
      const isAskedAgain = argsJson !== undefined && stageOf(task) === 'asking';
      if (isAskedAgain) asked.push(id);
      // A new delivery also keeps a claim that began before this commit from pairing the new task with the old definition.
      if (isAskedAgain) tasks.requeue(task, { queue, kind: 'call', wait: null, held_by: null });
      else if (!throttle && isInLine(task)) tasks.requeue(task, { queue, has_turn: false });
      else if (task.state === 'ready') tasks.requeue(task, { queue });
      else if (queue !== task.queue) tasks.update(task, { queue });
      const settings = {
        ...{
          action: task.is_cancelled ? task.action : action,
          timeout_ms: timeoutMs ?? null,
          at_most_once: atMostOnce,
        },
        ...{ path, throttle: throttle?.key ?? null, throttle_ms: throttle?.intervalMs ?? null },
      };
      Object.assign(task, settings);
      return { run, id, ...settings };
    },
  );
  const args = calls.flatMap(({ task: id, argsJson }) => (argsJson === undefined ? [] : { run, id, args: argsJson }));
  await store.reviseCalls(db, rows, args);
  await store.dropDeciders(db, run, asked);
}
