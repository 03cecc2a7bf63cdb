import { type Limits, sizeOf } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import { Batcher } from '../batcher.ts';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import type { Notice } from '../notices.ts';
import { Admission } from './admission.ts';
import { draftRun, type RunDraft, type RunRequest } from './new-run.ts';

/** A run with larger inputs and variables keeps no other request waiting, and nor is its first step computed in its request. */
export const SMALL_START_BYTES = 16 * 1024;

export type StartRequest = RunRequest & { readonly id: string };

/** The runs of one caller, which are stored all or none. */
export class Submission {
  readonly drafts: readonly RunDraft[];
  /** Whether it may share a commit: its runs are small and valid. */
  readonly isPlain: boolean;

  constructor(
    readonly requests: readonly StartRequest[],
    limits: Limits,
  ) {
    let isValid = true;
    this.drafts = requests.map((request) => {
      try {
        return draftRun(request, limits);
      } catch (error) {
        // A known id starts nothing whatever its inputs are, so the error is thrown only once the run proves to be new.
        isValid = false;
        return () => {
          throw error;
        };
      }
    });
    const isSmall = ({ inputs, variables = new Map() }: StartRequest): boolean =>
      sizeOf(inputs, SMALL_START_BYTES) + sizeOf(variables, SMALL_START_BYTES) <= SMALL_START_BYTES;
    this.isPlain = isValid && requests.every(isSmall);
  }

  get ids(): string[] {
    return this.requests.map(({ id }) => id);
  }
}

/** By submission, whether each of its runs is new. */
type Stored = Map<Submission, boolean[]>;

/** Stores runs with their `start` tasks. Concurrent submissions for one definition share a transaction. */
export class Queueing {
  readonly #batches = new WeakMap<Definition, Batcher<Submission, Stored | undefined>>();

  constructor(private readonly engine: Engine) {}

  async queue(definition: Definition, submission: Submission): Promise<boolean[]> {
    const batches = this.#batches.get(definition) ?? new Batcher((all: Submission[]) => this.#share(definition, all));
    this.#batches.set(definition, batches);
    const shared = submission.isPlain && (await batches.add(submission, submission.drafts.length * SMALL_START_BYTES));
    return (shared || (await this.#store(definition, [submission]))).get(submission) as boolean[];
  }

  /** Gives nothing where one of them may be at fault. Each is then stored alone, and gets its own error. */
  #share(definition: Definition, submissions: readonly Submission[]): Promise<Stored | undefined> {
    return this.#store(definition, submissions).catch((error) => {
      if (submissions.length === 1 || error instanceof store.DatabaseUnavailable) throw error;
      return undefined;
    });
  }

  async #store(definition: Definition, submissions: readonly Submission[]): Promise<Stored> {
    const { engine } = this;
    const stored: Stored = new Map();
    let rejected: Notice[] = [];
    const admitAll = async (db: store.Db): Promise<store.Delivery[]> => {
      const { now, known } = await store.lockRunIds(
        db,
        submissions.flatMap(({ ids }) => ids),
      );
      await store.saveDefinition(db, toDefinitionRow(definition));
      rejected = [];
      const admission = new Admission(engine, now);
      for (const submission of submissions) {
        const isNew = submission.ids.map((id) => known.size < known.add(id).size);
        for (const [at, request] of submission.requests.entries()) {
          const prepared = isNew[at] ? await admission.add(db, request, submission.drafts[at]) : undefined;
          if (prepared?.refusal) rejected.push(`ended ${request.id}`);
        }
        stored.set(submission, isNew);
      }
      return admission.finish(db);
    };
    for (;;) {
      try {
        await engine.broker.add(await engine.db.transaction().execute(admitAll));
        await engine.notices.send(rejected);
        return stored;
      } catch (error) {
        // The short cut locks no ids, so another request may have taken one since we looked. The next try sees it.
        if (!store.isTakenRunId(error)) throw error;
      }
    }
  }
}
