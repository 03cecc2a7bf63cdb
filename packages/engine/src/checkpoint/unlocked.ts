import { decode } from '@stepwell/expressions';
import { type Outcome, State } from '@stepwell/machine';
import { type ClaimedTask, holdPrecondition, type Precondition } from '@stepwell/store';
import type { RunDraft } from '../admission/new-run.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { ActiveRun, UNSTORED } from './active-run.ts';
import { Checkpoint } from './checkpoint.ts';
import type { Input, Reported } from './inputs.ts';
import { isBatch } from './outcomes.ts';
import type { StateCache, Versioned } from './state-cache.ts';
import type { SlotOffer } from './succession.ts';
import { type CheckpointResult, Work } from './work.ts';

/**
 * A checkpoint without the lock fails if another process got there first, and the state must then be read again. We
 * accept that risk for this many bytes of state per checkpoint in a row that no other process came between, which keeps
 * the cost of a step flat.
 */
const EARNED_BYTES = 16 * 1024;
/** Below this size reading the state again is cheap, so we always try unless another worker may hold one of the run's tasks. */
const SMALL_BYTES = 8 * EARNED_BYTES;
/** Computing with a larger state may outlast a heartbeat, and only a transaction keeps the process from being taken for dead. */
const MAX_BYTES = 32 * 1024 * 1024;
/** New runs whose first steps take longer together are left to jobs, so that no request stalls the worker beside it. */
const STARTS_MS = 1000;
/** Inputs up to this length stay in the cached row, so that whoever waits for the run is answered without a read. */
const KEPT_INPUTS_LENGTH = 2000;

/** The outcome of a task whose run is in this process's cache, and has probably not changed since. */
export type Known = Reported & {
  readonly claimed: ClaimedTask;
  readonly report: Exclude<Outcome, { kind: 'cancelled' }>;
};

function isKnown(input: Input, cache: StateCache): boolean {
  if (input.kind !== 'report' || input.claimed?.crashes !== 0 || input.hasProgress) return false;
  // A batch has many rows to write, which only a transaction can begin with early.
  if (isBatch(input.claimed)) return false;
  if (input.report?.kind !== 'result' && input.report?.kind !== 'failure') return false;
  const { state, root } = cache.peek(input.run) ?? {};
  if (!state || !root || state.bytes > MAX_BYTES || state.header.pass) return false;
  // An upgrade may have changed the task since it was claimed.
  if (input.claimed.definition !== root.row.definition) return false;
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
 * that its run is as the cache had it. If not, this stores nothing and returns undefined.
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
  const claims = inputs.map(({ run: key, id, claim, claimed, report, offer, lines = [] }) => {
    const run = work.runs.get(key) ?? open(key);
    work.tasks.load(claimed);
    if (!run.ending) {
      work.succession.offer(key, offer);
      work.queues.endAttempt(claimed);
      run.history.addLines(claimed, lines);
      run.settle(claimed, report);
    }
    return { run: key, id, claim, revision: run.row.revision };
  });
  return storeWork(engine, work, { claims, now: work.now }, beforeCommit);
}

/**
 * Stores new root runs as their first checkpoint leaves them, and throws if an id is taken. It stores nothing and returns
 * undefined if their workflow is paused, if their steps are slow, or if the estimate of the clock is wrong, as it is after the computer has slept.
 * `isStored` saves sending the definition, and then nothing is stored either if that has been pruned.
 */
export async function checkpointNew(
  engine: Engine,
  definition: Definition,
  drafts: readonly RunDraft[],
  { isStored, offers }: { readonly isStored: boolean; readonly offers: readonly (SlotOffer | undefined)[] },
): Promise<CheckpointResult | undefined> {
  const { program } = definition;
  const work = new Work(engine, engine.clock.now());
  const definitionRow = toDefinitionRow(definition);
  if (!isStored) work.writes.definitions.push(definitionRow);
  for (const [at, draft] of drafts.entries()) {
    if (performance.now() - work.beganAt > STARTS_MS) return undefined;
    const { run, task } = draft(work.now);
    const unstarted = { is_cancelling: false, version: 0, snapshot_bytes: 0, changes_bytes: 0, last_entry: 0 };
    const row = Object.assign(unstarted, run, {
      created_at: work.now,
      started_at: null,
      progress: null,
      unseen: null,
      revision: UNSTORED,
      isWhole: run.inputs.length <= KEPT_INPUTS_LENGTH,
    });
    const active = new ActiveRun(row, program, new State(), work);
    work.runs.set(run.key, active);
    work.tasks.add(task);
    work.succession.offer(run.key, offers[at]);
    active.settle(task, { kind: 'result', value: decode(task.args ?? 'null') });
  }
  const stored = isStored ? definitionRow.hash : undefined;
  return storeWork(engine, work, { claims: [], now: engine.clock.now(), starting: program.name, stored });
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
