import { type Limits, sizeOf } from '@stepwell/expressions';
import { InputError, isPrintable } from '@stepwell/language';
import * as store from '@stepwell/store';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { SILENT_MS } from '../heartbeat.ts';
import { addRun, draftRun, type RunRequest } from './new-run.ts';
import { applyRateLimits } from './rate-limits.ts';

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

/** Stores all of the runs or none, and says of each whether it is new. A known id starts nothing. */
export async function submitRuns(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  if (!starts.every(({ id }) => isRunId(id)))
    throw new InputError(`a run's id is 1 to ${MAX_ID_LENGTH} printable characters, and not "." or ".."`);
  if (await startAtOnce(engine, definition, starts)) return starts.map(() => true);
  for (;;) {
    try {
      return await queueRuns(engine, definition, starts);
    } catch (error) {
      // Queueing finds a taken id without failing, unless a start takes it in the meantime.
      if (!store.isTakenRunId(error)) throw error;
    }
  }
}

const isPlain = ({ force, inputs, variables = new Map() }: Start): boolean =>
  force === undefined && sizeOf(inputs, MAX_STARTED_BYTES) + sizeOf(variables, MAX_STARTED_BYTES) <= MAX_STARTED_BYTES;

/** Says whether it has stored the runs. Whatever is wrong with them, queueing finds again or deals with. */
async function startAtOnce(
  { checkpointer }: Engine,
  definition: Definition,
  starts: readonly Start[],
): Promise<boolean> {
  if (!checkpointer.canStart(definition.program) || !starts.every(isPlain)) return false;
  return checkpointer.start(definition, starts).catch((error) => {
    if (error instanceof store.DatabaseUnavailable && !store.isTakenRunId(error)) throw error;
    return false;
  });
}

/** A known id starts nothing whatever its inputs are, so a refusal waits until the run proves to be new. */
function draftOf(request: RunRequest, limits: Limits): ReturnType<typeof draftRun> {
  try {
    return draftRun(request, limits);
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

async function queueRuns(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  const { db, database, limits, broker, family } = engine;
  const { program } = definition;
  const row = toDefinitionRow(definition);
  const isNew: boolean[] = [];
  const drafts = starts.map((start) => [start, draftOf({ ...start, definition: row.hash, program }, limits)] as const);

  const deliveries = await db.transaction().execute(async (transaction) => {
    const { now, known } = await store.lockRunIds(
      transaction,
      starts.map(({ id }) => id),
    );
    const areOthersDead = database.isEmbedded && (await store.listLiveProcesses(transaction, SILENT_MS)).length === 0;
    await store.saveDefinition(transaction, row);
    const [ready, slots]: [store.Delivery[], string[]] = [[], []];
    let writes = new store.Writes();
    for (const [start, draft] of drafts) {
      isNew.push(!known.has(start.id));
      if (known.size === known.add(start.id).size) continue;
      const prepared = await applyRateLimits(
        transaction,
        program,
        draft(now),
        { isForced: start.force !== undefined, areOthersDead },
        now,
      );
      addRun(writes, prepared);
      if (prepared.refusal) continue;
      if (prepared.slot) slots.push(prepared.slot.key);
      else ready.push(prepared.task);
      if (!prepared.isLimited) continue;
      // The limits of the next run are decided with this one in sight.
      await store.write(transaction, writes);
      writes = new store.Writes();
    }
    await store.write(transaction, writes);
    return [...ready, ...(slots.length > 0 ? await store.admit(transaction, slots, [], family) : [])];
  });
  await broker.add(deliveries);
  return isNew;
}
