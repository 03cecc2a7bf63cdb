import { messageOf } from '@stepwell/actions';
import { decode, encode, type Limits, ValueError, type ValueMap } from '@stepwell/expressions';
import { InputError, type Program } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { draftRun, type PreparedRun, prepareRejectedRun, type RunDraft, type RunRequest, slotOf } from './new-run.ts';
import { applyRateLimits, type Executor } from './rate-limits.ts';

export interface AdmissionServices extends Executor {
  readonly limits: Limits;
}

/**
 * Stores the new runs of one transaction. Whatever starts a run, it goes through these steps in this order:
 *
 * 1. Its options and inputs are checked, and its rows are made.
 * 2. Its workflow's cooldown and bucket let it through, or it becomes a rejected run.
 * 3. Its rows are written, together with those of the other runs where that is possible.
 * 4. `finish` hands out concurrency slots and returns the jobs, which the caller adds after the commit.
 *
 * Only `ShortCut`, for runs to which steps 2 and 4 do not apply, writes its rows in a checkpoint instead.
 */
export class Admission {
  #writes: store.Writes | undefined;
  readonly #slotKeys: string[] = [];
  readonly #ready: store.Delivery[] = [];

  constructor(
    private readonly services: AdmissionServices,
    private readonly now: Date,
  ) {}

  get wantsSlots(): boolean {
    return this.#slotKeys.length > 0;
  }

  /**
   * Throws an InputError or a ValueError, and stores nothing, if the request is not valid. A `draft` is its check, made
   * before the transaction began.
   */
  async add(db: store.Db, request: RunRequest, draft = this.#draft(request)): Promise<PreparedRun> {
    return this.#insert(db, await this.#limit(db, request, draft(this.now)));
  }

  /**
   * For a trigger, where nobody waits for an answer: a request that is not valid, or comes with a `refusal`, is stored
   * as a rejected run that says why. The run is written at once, so that the trigger's next query sees it.
   */
  async addOrReject(
    db: store.Db,
    triggered: Omit<RunRequest, 'inputs'>,
    readInputs: () => ValueMap,
    refusal?: Failure,
  ): Promise<PreparedRun> {
    const request = { ...triggered, inputs: new Map() };
    const reject = (reason: Failure) => prepareRejectedRun(request, reason, this.services.limits, this.now);
    let rows: PreparedRun;
    try {
      request.inputs = readInputs();
      // The request's own faults, such as its depth, are told before its chain's.
      const draft = this.#draft(request);
      rows = refusal ? reject(refusal) : draft(this.now);
    } catch (error) {
      rows = reject(toFailure(error));
    }
    const prepared = await this.#insert(db, rows.refusal ? rows : await this.#limit(db, request, rows));
    await this.write(db);
    // A queue's item is tried again through its queue, never by a replay.
    if (prepared.refusal && request.trigger?.kind !== 'queue') {
      const start = new Map(request.variables).set('args', request.inputs);
      await store.keepRejectedStart(db, prepared.run.key, encode(start));
    }
    return prepared;
  }

  /**
   * Starts a run that `addOrReject` has rejected, with the inputs and variables that it had. Returns undefined for any
   * other run. If the limits refuse it again, the caller must roll back.
   */
  async restart(
    db: store.Db,
    rejected: Omit<RunRequest, 'inputs' | 'variables'> & { readonly key: string },
  ): Promise<PreparedRun | undefined> {
    const start = await store.takeRejectedStart(db, rejected.key);
    if (start === undefined) return undefined;
    const variables = decode(start) as ValueMap;
    const request = { ...rejected, inputs: variables.get('args') as ValueMap, variables };
    variables.delete('args');
    const prepared = await this.#limit(db, request, this.#draft(request)(this.now));
    if (prepared.refusal) return prepared;
    await store.renewRun(db, prepared.run);
    this.#schedule(prepared);
    return prepared;
  }

  /** A run that a replay reopens has passed its rate limits already, but needs a concurrency slot again. */
  reopen(program: Program, { key, root }: Pick<store.OpenRun, 'key' | 'root'>, inputs: ValueMap): void {
    const slot = slotOf(program, { run: key, root }, inputs, this.services.limits, this.now);
    if (slot) this.#askFor(slot);
  }

  /** For a run whose definition changes. It keeps its place if its key stays. Says whether it now needs a slot. */
  async changeSlot(
    db: store.Db,
    program: Program,
    { key, root }: Pick<store.OpenRun, 'key' | 'root'>,
    inputs: ValueMap,
  ): Promise<boolean> {
    const slot = slotOf(program, { run: key, root }, inputs, this.services.limits, this.now);
    const had = await store.reviseSlot(db, key, slot);
    if (had !== undefined) this.#slotKeys.push(had);
    if (slot && slot.key !== had) this.#askFor(slot);
    return slot !== undefined;
  }

  /** Writes the runs that were added so far, for a caller that is about to read them. */
  async write(db: store.Db): Promise<void> {
    const writes = this.#writes;
    this.#writes = undefined;
    if (writes) await store.write(db, writes);
  }

  /** Returns the jobs to add after the commit. The slots of `endedRuns` are freed first. */
  async finish(db: store.Db, endedRuns: readonly string[] = []): Promise<store.Delivery[]> {
    await this.write(db);
    if (!this.wantsSlots && endedRuns.length === 0) return this.#ready;
    return [...this.#ready, ...(await store.admit(db, this.#slotKeys, endedRuns, this.services.family))];
  }

  #draft(request: RunRequest): RunDraft {
    return draftRun(request, this.services.limits);
  }

  #limit(db: store.Db, request: RunRequest, prepared: PreparedRun): Promise<PreparedRun> {
    return applyRateLimits(db, this.services, request, prepared, this.now);
  }

  async #insert(db: store.Db, prepared: PreparedRun): Promise<PreparedRun> {
    this.#pending.newRuns.push(prepared.run);
    if (!prepared.refusal) this.#schedule(prepared);
    // The cooldown of the workflow's next run is decided from this run's row.
    if (prepared.isLimited) await this.write(db);
    return prepared;
  }

  #schedule({ task, slot }: PreparedRun): void {
    this.#pending.newTasks.push(task);
    if (slot) this.#askFor(slot);
    else this.#ready.push(task);
  }

  #askFor(slot: store.SlotRow): void {
    this.#pending.newSlots.push(slot);
    this.#slotKeys.push(slot.key);
  }

  get #pending(): store.Writes {
    this.#writes ??= new store.Writes();
    return this.#writes;
  }
}

function toFailure(error: unknown): Failure {
  const code = error instanceof ValueError ? error.code : error instanceof InputError ? 'invalid_inputs' : 'internal';
  return { code, message: messageOf(error) };
}
