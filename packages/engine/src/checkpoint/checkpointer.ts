import { channel } from 'node:diagnostics_channel';
import { performance } from 'node:perf_hooks';
import { messageOf } from '@stepwell/actions';
import {
  abandonFamily,
  DatabaseUnavailable,
  type DueTask,
  dropOldLogs,
  type Grant,
  settleItems,
} from '@stepwell/store';
import type { RunDraft } from '../admission/new-run.ts';
import type { Gather } from '../batcher.ts';
import type { Definition } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { persist, warnUnlessAway } from '../waiting.ts';
import { checkpoint } from './checkpoint.ts';
import type { Input } from './inputs.ts';
import { Lanes } from './lanes.ts';
import { TooSlow } from './too-slow.ts';
import { checkpointKnown, checkpointNew, findKnown, type Known } from './unlocked.ts';
import type { CheckpointResult } from './work.ts';

/** A timer this near is kept in memory by whoever stores or sees it, and so fires on time without a poll. */
export const TIMER_HORIZON_MS = 1500;

/** A checkpoint that failed after computing for this long has probably outlasted its transaction. */
const SLOW_MS = 10_000;

/** Each checkpoint passes these points in order. Crash tests subscribe to die at one. */
const points = channel('stepwell.checkpoint');
const pass = (point: 'written' | 'committed' | 'enqueued', inputs: readonly Input[]): void => {
  if (points.hasSubscribers) points.publish({ point, inputs });
};

/** The next batch does not wait for the jobs of this one, so a queue that is away holds up no checkpoint. */
interface Enqueuing {
  readonly enqueued: Promise<unknown>;
}

const joined = (parts: readonly Enqueuing[]): Enqueuing => ({
  enqueued: Promise.all(parts.map(({ enqueued }) => enqueued)),
});

/** Commits inputs in batches, and then adds the jobs and sets the timers that they led to. */
export class Checkpointer {
  readonly #lanes: Lanes<Enqueuing>;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** How many checkpoints without the lock have failed for another reason than a lost race. */
  unlockedErrors = 0;

  constructor(private readonly engine: Engine) {
    this.#lanes = new Lanes(engine.cache, (inputs, gather) => this.#commitBatch(inputs, gather));
  }

  isWide(run: string): boolean {
    return this.#lanes.isWide(run);
  }

  /** Resolves once the input is committed, however long the database is away. `bytes` is roughly what it will write. */
  async record(input: Input, bytes = 0): Promise<void> {
    await (await this.#lanes.add(input, bytes)).enqueued;
  }

  /** For an input whose loss does no harm, or is made up for by a poll. It never rejects. */
  tryToRecord(input: Input, bytes = 0): Promise<void> {
    return this.record(input, bytes).catch(warnUnlessAway(this.engine.log, 'A checkpoint'));
  }

  /** For a caller that would rather hear that the database is away than wait for it. */
  async recordOnce(input: Input): Promise<void> {
    await (await this.#commit([input])).enqueued;
  }

  /** Takes new runs through their first checkpoint as it stores them. Returns false if it stored nothing. */
  async start(definition: Definition, drafts: readonly RunDraft[], isStored: boolean): Promise<boolean> {
    const beganAt = performance.now();
    const offers = drafts.map(() => this.engine.offerToStart?.());
    let enqueuing: Enqueuing | undefined;
    try {
      const result = await checkpointNew(this.engine, definition, drafts, { isStored, offers });
      enqueuing = result && this.#follow(result, [], beganAt);
    } catch (error) {
      if (!(error instanceof TooSlow)) throw error;
    } finally {
      for (const offer of offers) offer?.answer(undefined);
    }
    await enqueuing?.enqueued;
    return enqueuing !== undefined;
  }

  tellGrants(grants: readonly Grant[]): Promise<unknown> {
    return Promise.all(grants.map((grant) => this.tryToRecord({ kind: 'granted', ...grant })));
  }

  wakeWhenDue(tasks: readonly DueTask[]): Promise<unknown> {
    const wake = ({ run, id, root }: DueTask): Promise<void> => this.tryToRecord({ kind: 'due', run, id, root });
    for (const task of tasks) {
      const key = `${task.run}.${task.id}`;
      if (task.in_ms <= 0 || task.in_ms > TIMER_HORIZON_MS) continue;
      clearTimeout(this.#timers.get(key));
      const fire = (): void => {
        this.#timers.delete(key);
        if (!this.engine.closing.aborted) void wake(task);
      };
      this.#timers.set(key, setTimeout(fire, task.in_ms + 2).unref());
    }
    return Promise.all(tasks.filter(({ in_ms }) => in_ms <= 0).map(wake));
  }

  async #commitBatch(inputs: readonly Input[], gather: Gather<Input>): Promise<Enqueuing> {
    const { known, others } = findKnown(inputs, this.engine.cache);
    const parts = [];
    if (known.length > 0) parts.push(this.#commitKnown(known));
    if (others.length > 0) parts.push(this.#commitOrSplit(others, false, gather));
    return joined(await Promise.all(parts));
  }

  /** Whatever goes wrong without the lock is tried again with it. */
  async #commitKnown(inputs: readonly Known[]): Promise<Enqueuing> {
    const beganAt = performance.now();
    let isSlow = false;
    const result = await checkpointKnown(this.engine, inputs, () => pass('written', inputs)).catch((error) => {
      isSlow = error instanceof TooSlow;
      // A lost race is no error, and the next try says so if the database is away.
      if (isSlow || error instanceof DatabaseUnavailable) return;
      this.unlockedErrors += 1;
      this.engine.log('warn', `A checkpoint without the lock failed, and is tried again with it: ${messageOf(error)}`);
    });
    return result ? this.#follow(result, inputs, beganAt) : this.#commitOrSplit([...inputs], isSlow);
  }

  async #commit(inputs: Input[], isSlow = false, gather?: Gather<Input>): Promise<Enqueuing> {
    const beganAt = performance.now();
    try {
      const result = await this.engine.db.transaction().execute(async (transaction) => {
        const written = await checkpoint(transaction, inputs, this.engine, isSlow, gather);
        pass('written', inputs);
        return written;
      });
      return this.#follow(result, inputs, beganAt);
    } catch (error) {
      if (error instanceof TooSlow) return this.#commit(inputs, true);
      throw error;
    }
  }

  #follow(result: CheckpointResult, inputs: readonly Input[], beganAt: number): Enqueuing {
    const { engine } = this;
    const { deliveries, timers, grants, notices, states, retentions, committed: what } = result;
    pass('committed', inputs);
    if (what) engine.tellObservers(what, performance.now() - beganAt);
    for (const [run, committed] of states) engine.cache.put(run, committed);
    // The rest of the batch may wait long for a lock, and a claimed task must not.
    for (const [offer, task] of result.successors) offer.answer(task);
    void this.wakeWhenDue(timers);
    void this.tellGrants(grants);
    // Logs that could not be dropped now go when the workflow's next run ends.
    const dropped = Array.from(retentions, ([workflow, keep]) =>
      dropOldLogs(engine.db, workflow, keep).catch(warnUnlessAway(engine.log, 'Dropping old logs')),
    );
    const enqueued = Promise.all([
      engine.broker.add(deliveries),
      engine.notices.send(notices, result.answers),
      ...dropped,
    ]);
    return { enqueued: enqueued.then(() => pass('enqueued', inputs)) };
  }

  /** Halves a batch that fails until the input at fault is alone, so that it takes no other run with it. */
  async #commitOrSplit(inputs: Input[], wasSlow = false, gather?: Gather<Input>): Promise<Enqueuing> {
    const { log, closing } = this.engine;
    let isSlow = wasSlow;
    const commit = (): Promise<Enqueuing> => {
      const load = performance.eventLoopUtilization();
      return this.#commit(inputs, isSlow, gather).finally(() => {
        isSlow ||= performance.eventLoopUtilization(load).active > SLOW_MS;
      });
    };
    try {
      return await persist(log, closing, commit);
    } catch (error) {
      if (error instanceof DatabaseUnavailable) throw error;
      const [first, second] = inputs;
      if (first && !second) return { enqueued: Promise.resolve(await this.#abandon(first.root, error)) };
      const middle = inputs.length >> 1;
      return joined([
        await this.#commitOrSplit(inputs.slice(0, middle)),
        await this.#commitOrSplit(inputs.slice(middle)),
      ]);
    }
  }

  async #abandon(root: string, cause: unknown): Promise<void> {
    const { db, log, closing, notices } = this.engine;
    const message = `Stepwell could not take this run further: ${messageOf(cause)}`;
    const error = JSON.stringify({ code: 'internal', message, step: null, path: null, line: null });
    const ids = await persist(log, closing, () =>
      db.transaction().execute(async (transaction) => {
        const abandoned = await abandonFamily(transaction, root, error);
        await settleItems(transaction, [root]);
        return abandoned;
      }),
    );
    if (ids.length > 0) log('error', `Run ${ids.join(', ')} failed: ${cause instanceof Error ? cause.stack : cause}`);
    await notices.send(ids.map((id) => `ended ${id}` as const));
  }
}
