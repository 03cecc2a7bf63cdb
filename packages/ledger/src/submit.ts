import {
  addRun,
  applyRateLimits,
  type Definition,
  type Engine,
  prepareRun,
  type RunRequest,
  SILENT_MS,
  toDefinitionRow,
} from '@stepwell/engine';
import { InputError, isPrintable } from '@stepwell/language';
import * as store from '@stepwell/store';

const MAX_ID_LENGTH = 200;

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
  const { concurrency, cooldown, bucket } = definition.program;
  const isUnlimited = !concurrency && !cooldown && !bucket && starts.every(({ force }) => force === undefined);
  // The transaction finds a taken id without failing, unless a single statement takes it in the meantime.
  for (let isFirst = true; ; isFirst = false) {
    const submit = isFirst && isUnlimited && engine.clock.hasReading ? submitAsNew : submitInTransaction;
    try {
      return await submit(engine, definition, starts);
    } catch (error) {
      if (!store.isTakenRunId(error)) throw error;
    }
  }
}

/** One statement, which fails where an id is taken. */
async function submitAsNew(engine: Engine, definition: Definition, starts: readonly Start[]): Promise<boolean[]> {
  const { db, limits, queue, clock, cache } = engine;
  const [{ program }, row, now, writes] = [definition, toDefinitionRow(definition), clock.now(), new store.Writes()];
  writes.definitions.push(row);
  for (const start of starts) addRun(writes, prepareRun({ ...start, definition: row.hash, program }, limits, now));
  const revision = (await store.write(db, writes)) as string;
  for (const run of writes.newRuns) cache.putNew(run, program, revision, now);
  await queue.add(writes.newTasks);
  return starts.map(() => true);
}

async function submitInTransaction(
  engine: Engine,
  definition: Definition,
  starts: readonly Start[],
): Promise<boolean[]> {
  const { db, database, limits, queue, family } = engine;
  const { program } = definition;
  const row = toDefinitionRow(definition);
  const isNew: boolean[] = [];

  const deliveries = await db.transaction().execute(async (transaction) => {
    const { now, known } = await store.lockRunIds(
      transaction,
      starts.map(({ id }) => id),
    );
    const areOthersDead = database.isEmbedded && (await store.listLiveProcesses(transaction, SILENT_MS)).length === 0;
    await store.saveDefinition(transaction, row);
    const [ready, slots]: [store.Delivery[], string[]] = [[], []];
    let writes = new store.Writes();
    for (const start of starts) {
      isNew.push(!known.has(start.id));
      if (known.size === known.add(start.id).size) continue;
      const draft = prepareRun({ ...start, definition: row.hash, program }, limits, now);
      const prepared = await applyRateLimits(
        transaction,
        program,
        draft,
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
  await queue.add(deliveries);
  return isNew;
}
