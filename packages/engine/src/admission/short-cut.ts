import { messageOf } from '@stepwell/actions';
import * as store from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import type { Definition } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { SMALL_START_BYTES, type Submission } from './queueing.ts';

interface Starter {
  /** Gives the submissions that it has stored. */
  readonly batches: Batcher<Submission, ReadonlySet<Submission>>;
  /** The definition was in Postgres at the last start. */
  isStored: boolean;
}

/** Stores runs together with their first checkpoint, which saves each a job. Concurrent starts of a workflow share one commit. */
export class ShortCut {
  readonly #starters = new WeakMap<Definition, Starter>();

  constructor(private readonly engine: Engine) {}

  /** Returns false if it stored nothing. */
  async start(definition: Definition, submission: Submission): Promise<boolean> {
    if (!this.#suits(definition, submission)) return false;
    const starter: Starter = this.#starters.get(definition) ?? {
      batches: new Batcher((submissions) => this.#storeAll(definition, starter, submissions)),
      isStored: false,
    };
    this.#starters.set(definition, starter);
    return (await starter.batches.add(submission, submission.drafts.length * SMALL_START_BYTES)).has(submission);
  }

  /**
   * It is for runs on which limits and slots have no say. It needs an estimate of Postgres's clock, which only a process
   * with a worker has. A run with a timeout is left out, because its time would run while its first task is queued.
   */
  #suits({ program }: Definition, { requests, isPlain }: Submission): boolean {
    const [{ clock, family }, { concurrency, cooldown, bucket, timeoutMs }] = [this.engine, program];
    if (!clock.hasReading || family !== undefined || concurrency || cooldown || bucket || timeoutMs !== undefined)
      return false;
    return isPlain && requests.every(({ force }) => force === undefined);
  }

  /** Repeated requests are left out of a second try, so that they do not send the others the long way. */
  async #storeAll(definition: Definition, starter: Starter, all: readonly Submission[]): Promise<Set<Submission>> {
    const outcome = await this.#store(definition, starter, all);
    if (outcome !== 'taken' || all.length === 1) return new Set(outcome === 'stored' ? all : []);
    const known = await store.findRunSummaries(
      this.engine.db,
      all.flatMap(({ ids }) => ids),
    );
    const taken = new Set(known.map(({ id }) => id));
    const fresh = all.filter(({ ids }) => ids.every((id) => taken.size < taken.add(id).size));
    return new Set(fresh.length > 0 && (await this.#store(definition, starter, fresh)) === 'stored' ? fresh : []);
  }

  async #store(
    definition: Definition,
    starter: Starter,
    submissions: readonly Submission[],
  ): Promise<'stored' | 'taken' | 'refused'> {
    const drafts = submissions.flatMap((submission) => submission.drafts);
    try {
      starter.isStored = await this.engine.checkpointer.start(definition, drafts, starter.isStored);
      return starter.isStored ? 'stored' : 'refused';
    } catch (error) {
      if (store.isTakenRunId(error)) return 'taken';
      if (error instanceof store.DatabaseUnavailable) throw error;
      this.engine.log('warn', `Runs could not start as they were stored, and are queued instead: ${messageOf(error)}`);
      return 'refused';
    }
  }
}
