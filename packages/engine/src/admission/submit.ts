import { messageOf } from '@stepwell/actions';
import { type Limits, sizeOf } from '@stepwell/expressions';
import { InputError, isPrintable } from '@stepwell/language';
import * as store from '@stepwell/store';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { Admission } from './admission.ts';
import { draftRun, type RunDraft, type RunRequest } from './new-run.ts';

const MAX_ID_LENGTH = 200;
/** A run with larger inputs and variables is left to a job, so that its request is not kept waiting. */
const MAX_STARTED_BYTES = 16 * 1024;

export type Start = Omit<RunRequest, 'definition' | 'program' | 'parent' | 'trigger' | 'depth'> & {
  readonly id: string;
};

/** A URL's path cannot hold "." or "..". */
export function isRunId(id: string): boolean {
  return !['', '.', '..'].includes(id) && id.length <= MAX_ID_LENGTH && isPrintable(id);
}

export function checkRunId(id: string): void {
  if (!isRunId(id))
    throw new InputError(`a run's id is 1 to ${MAX_ID_LENGTH} printable characters, and not "." or ".."`);
}

/** Stores all of the runs or none, and says of each whether it is new. A known id starts nothing. */
export async function submitRuns(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  for (const { id } of starts) checkRunId(id);
  if (canStartAtOnce(engine, definition, starts) && (await startAtOnce(engine, definition, starts)))
    return starts.map(() => true);
  for (;;) {
    try {
      return await queueRuns(engine, definition, starts);
    } catch (error) {
      // `startAtOnce` locks no ids, so another request may have taken one since we looked. The next try sees it.
      if (!store.isTakenRunId(error)) throw error;
    }
  }
}

/**
 * The short cut is for runs on which limits and slots have no say. It needs an estimate of Postgres's clock, which only
 * a process with a worker has. A run with a timeout is left out, because its time would run while its first task is queued.
 */
function canStartAtOnce({ clock, family }: Engine, { program }: Definition, starts: readonly Start[]): boolean {
  const { concurrency, cooldown, bucket, timeoutMs } = program;
  if (!clock.hasReading || family !== undefined || concurrency || cooldown || bucket || timeoutMs !== undefined)
    return false;
  return starts.every(
    ({ force, inputs, variables = new Map() }) =>
      force === undefined &&
      sizeOf(inputs, MAX_STARTED_BYTES) + sizeOf(variables, MAX_STARTED_BYTES) <= MAX_STARTED_BYTES,
  );
}

/** Stores the runs together with their first checkpoint, which saves each a job. Returns false if it stored nothing. */
async function startAtOnce(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean> {
  const drafts = starts.map((start) => (now: Date) => draftRun(requestFor(definition, start), engine.limits)(now));
  try {
    return await engine.checkpointer.start(definition, drafts);
  } catch (error) {
    // Bad inputs are no error if the id is known, and only `queueRuns` can tell.
    if (store.isTakenRunId(error) || error instanceof InputError) return false;
    if (error instanceof store.DatabaseUnavailable) throw error;
    engine.log('warn', `Runs could not start as they were stored, and are queued instead: ${messageOf(error)}`);
    return false;
  }
}

async function queueRuns(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  const requests = starts.map((start) => requestFor(definition, start));
  const drafts = requests.map((request) => draftOrDeferError(request, engine.limits));
  const isNew: boolean[] = [];
  const deliveries = await engine.db.transaction().execute(async (db) => {
    const ids = starts.map(({ id }) => id);
    const { now, known } = await store.lockRunIds(db, ids);
    await store.saveDefinition(db, toDefinitionRow(definition));
    const admission = new Admission(engine, now);
    for (const [at, request] of requests.entries()) {
      isNew[at] = !known.has(request.id);
      known.add(request.id);
      if (isNew[at]) await admission.add(db, request, drafts[at]);
    }
    return admission.finish(db);
  });
  await engine.broker.add(deliveries);
  return isNew;
}

function requestFor(definition: Definition, start: Start): RunRequest & Start {
  return { ...start, definition: toDefinitionRow(definition).hash, program: definition.program };
}

/** A known id starts nothing whatever its inputs are, so an error is thrown only once the run proves to be new. */
function draftOrDeferError(request: RunRequest, limits: Limits): RunDraft {
  try {
    return draftRun(request, limits);
  } catch (error) {
    return () => {
      throw error;
    };
  }
}
