import { decode } from '@stepwell/expressions';
import { type Outcome, State } from '@stepwell/machine';
import { type ClaimedTask, holdPrecondition, type Precondition } from '@stepwell/store';
import { prepareRun, type RunRequest } from '../admission/new-run.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { ActiveRun, UNSTORED } from './active-run.ts';
import { Checkpoint } from './checkpoint.ts';
import type { Input, Reported } from './inputs.ts';
import type { StateCache, Versioned } from './state-cache.ts';
import { type CheckpointResult, Work } from './work.ts';

/**
 * A checkpoint without the lock is refused if another process got there first, and the state then has to be read again.
 * Each checkpoint that had the run to itself earns the risk of reading this much, which keeps the cost of a step flat.
 */
const EARNED_BYTES = 16 * 1024;
/** So much is risked where no other process has a task of the run, and has to be earned where one may have. */
const SMALL_BYTES = 8 * EARNED_BYTES;
/** Computing with more may outlast a heartbeat, against which only a transaction shields. */
const MAX_BYTES = 32 * 1024 * 1024;
/** New runs whose first steps take longer together are left to jobs, so that no request stalls the worker beside it. */
const STARTS_MS = 1000;

/** The outcome of a task whose run this process has probably still as it is stored. */
export type Known = Reported & {
  readonly claimed: ClaimedTask;
  readonly report: Exclude<Outcome, { kind: 'cancelled' }>;
};

function isKnown(input: Input, cache: StateCache): boolean {
  if (input.kind !== 'report' || input.claimed?.crashes !== 0) return false;
  if (input.report?.kind !== 'result' && input.report?.kind !== 'failure') return false;
  const { state, root } = cache.peek(input.run) ?? {};
  if (!state || !root || state.bytes > MAX_BYTES || state.header.pass) return false;
  const isAlone = state.awaitedCount <= 1 && input.claimed.revision === root.row.revision;
  return (isAlone && state.bytes <= SMALL_BYTES) || root.streak * EARNED_BYTES >= Math.max(state.bytes, SMALL_BYTES);
}

/** A family's inputs keep their order, so they all do without the lock, or none does. */
export function findKnown(inputs: readonly Input[], cache: StateCache): { known: Known[]; others: Input[] } {
  const locked = new Set(inputs.filter((input) => !isKnown(input, cache)).map(({ root }) => root));
  return {
    known: inputs.filter(({ root }) => !locked.has(root)) as Known[],
    others: inputs.filter(({ root }) => locked.has(root)),
  };
}

/**
 * A checkpoint that reads nothing first, and is mostly a single statement. That statement checks that each claim holds, and
 * that its run is as the cache had it. Where not, nothing is stored and nothing given.
 */
export async function checkpointKnown(
  engine: Engine,
  inputs: readonly Known[],
  beforeCommit: () => void,
): Promise<CheckpointResult | undefined> {
  const work = new Work(engine, engine.clock.now());
  const open = (key: string): ActiveRun => {
    const { state, root } = engine.cache.take(key) as Required<Versioned>;
    const run = new ActiveRun(root.row, root.program, state, work, root.streak);
    work.runs.set(key, run);
    return run;
  };
  const claims = inputs.map(({ run: key, id, claim, claimed, report, lines = [] }) => {
    const run = work.runs.get(key) ?? open(key);
    work.tasks.load(claimed);
    if (!run.ending) {
      work.queues.endAttempt(claimed);
      run.history.addLines(claimed, lines);
      run.settle(claimed, report);
    }
    return { run: key, id, claim, revision: run.row.revision };
  });
  return storeWork(engine, work, { claims, now: work.now }, beforeCommit);
}

/**
 * Stores new root runs as their first checkpoint leaves them. It fails where an id is taken. It stores and gives nothing
 * where they are slow, or where the estimate of the clock is wrong, as it is after the machine has slept.
 */
export async function checkpointNew(
  engine: Engine,
  definition: Definition,
  requests: readonly Omit<RunRequest, 'definition' | 'program'>[],
): Promise<CheckpointResult | undefined> {
  const [{ program }, stored, work] = [definition, toDefinitionRow(definition), new Work(engine, engine.clock.now())];
  work.writes.definitions.push(stored);
  for (const request of requests) {
    if (performance.now() - work.beganAt > STARTS_MS) return undefined;
    const { run, task } = prepareRun({ ...request, definition: stored.hash, program }, work.limits, work.now);
    const unstarted = { is_cancelling: false, version: 0, snapshot_bytes: 0, changes_bytes: 0, last_entry: 0 };
    const row = Object.assign(unstarted, run, {
      created_at: work.now,
      started_at: null,
      progress: null,
      unseen: null,
      revision: UNSTORED,
    });
    const active = new ActiveRun(row, program, new State(), work);
    work.runs.set(run.key, active);
    work.tasks.add(task);
    active.settle(task, { kind: 'result', value: decode(task.args ?? 'null') });
  }
  return storeWork(engine, work, { claims: [], now: engine.clock.now() });
}

async function storeWork(
  { db }: Engine,
  work: Work,
  precondition: Precondition,
  beforeCommit = (): void => {},
): Promise<CheckpointResult | undefined> {
  if (work.isOneStatement) {
    beforeCommit();
    return work.store(db, precondition);
  }
  return db.transaction().execute(async (transaction) => {
    if (!(await holdPrecondition(transaction, precondition))) return undefined;
    const roots = Array.from(work.runs.values(), ({ row }) => row);
    const result = await new Checkpoint(transaction, work, roots).apply(work.followUps.splice(0));
    beforeCommit();
    return result;
  });
}
