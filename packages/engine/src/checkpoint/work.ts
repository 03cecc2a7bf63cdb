import { setImmediate as endOfTurn } from 'node:timers/promises';
import type { RowWindows } from '@stepwell/actions';
import type { Limits } from '@stepwell/expressions';
import {
  type Db,
  type Delivery,
  type DueTask,
  type Grant,
  grantLocks,
  type LockRequest,
  type Precondition,
  type RunAnswer,
  type TaskKey,
  Writes,
  write,
} from '@stepwell/store';
import { Admission, type AdmissionServices } from '../admission/admission.ts';
import type { DatabaseClock } from '../clock.ts';
import type { Definitions } from '../definitions.ts';
import type { Answers, Notice } from '../notices.ts';
import type { Committed, Observer } from '../observer.ts';
import type { ActiveRun } from './active-run.ts';
import type { FollowUp } from './inputs.ts';
import { ItemChanges } from './item-changes.ts';
import { JournalChanges } from './journal-changes.ts';
import { QueueChanges } from './queue-changes.ts';
import type { StateCache, Versioned } from './state-cache.ts';
import { Succession, type Successor } from './succession.ts';
import { TaskSet } from './task-set.ts';
import { giveTurns } from './turns.ts';

const ROWS_AHEAD = 200;
/** A checkpoint that writes ahead goes on for this long, since it holds up only other wide runs meanwhile. */
const LONGEST_MS = 200;

export interface CheckpointServices extends AdmissionServices {
  /** Where the HTTP service can be reached. */
  readonly publicUrl: string;
  readonly definitions: Definitions;
  readonly database: { readonly isEmbedded: boolean };
  readonly clock: DatabaseClock;
  readonly cache: StateCache;
  readonly windows: RowWindows;
  readonly observers: readonly Observer[];
}

/** What is left to do once a checkpoint has committed. None of it is needed for correctness. */
export interface CheckpointResult {
  readonly deliveries: Delivery[];
  readonly successors: readonly Successor[];
  readonly timers: DueTask[];
  readonly grants: Grant[];
  readonly notices: Notice[];
  readonly answers: Answers;
  readonly states: Map<string, Versioned>;
  /** Workflows with a run that has just ended, and how many runs keep their logs. */
  readonly retentions: Map<string, number>;
  readonly committed: Committed | undefined;
}

/** The runs of one checkpoint, and all that they have changed. */
export class Work {
  /** On the clock of `performance.now`. */
  readonly beganAt = performance.now();
  /** When it last let the process do other things, as far as its steps' slices go. */
  resumedAt = this.beganAt;
  readonly limits: Limits;
  readonly runs = new Map<string, ActiveRun>();
  readonly writes = new Writes();
  readonly tasks: TaskSet;
  readonly items = new ItemChanges();
  readonly journal = new JournalChanges();
  readonly queues = new QueueChanges();
  readonly succession = new Succession();
  readonly followUps: FollowUp[] = [];
  readonly locks: { readonly requests: LockRequest[]; readonly releases: TaskKey[] } = { requests: [], releases: [] };
  /** Takes the child runs that start here. */
  readonly admission: Admission;
  readonly notices = new Set<Notice>();
  /** Kept only for observers. */
  readonly committed: Committed | undefined;
  /** However long it computes, nobody takes its tasks over. */
  hasTime: boolean;
  #ahead: Promise<unknown> | undefined;

  constructor(
    readonly services: CheckpointServices,
    readonly now: Date,
  ) {
    this.limits = services.limits;
    this.hasTime = services.database.isEmbedded;
    this.tasks = new TaskSet(now);
    this.admission = new Admission(services, now);
    this.committed = services.observers.length > 0 ? { at: now, attempts: [], runs: [] } : undefined;
  }

  /** Whether `store` needs only its main statement, and so no transaction. */
  get isOneStatement(): boolean {
    const { followUps, tasks, items, queues } = this;
    const hasEndedItem = [...this.runs.values()].some(({ ending, row }) => ending && row.queue !== null);
    const hasMore = followUps.length + tasks.wantingTurns.length + this.#leavingSlots.length > 0;
    return (
      !hasMore &&
      !this.admission.wantsSlots &&
      !this.#hasLocks &&
      items.isOneStatement &&
      this.journal.isEmpty &&
      !queues.hasEndedScripts &&
      !hasEndedItem
    );
  }

  get #leavingSlots(): string[] {
    const leaving = [...this.runs.values()].filter(({ ending, program }) => ending && program.concurrency);
    return leaving.map(({ row }) => row.key);
  }

  get #hasLocks(): boolean {
    return this.locks.requests.length + this.locks.releases.length > 0;
  }

  get hasRowsAhead(): boolean {
    return this.writes.batchedHistory.length >= ROWS_AHEAD && this.journal.isEmpty;
  }

  /**
   * Sends the ledger's rows of a large batch without waiting for the answer, so that Postgres writes them while the machine
   * computes the next. `db` must be the checkpoint's transaction.
   */
  async writeAhead(db: Db): Promise<void> {
    const early = Object.assign(new Writes(), this.items.takeSome(), {
      batchedHistory: this.writes.batchedHistory.splice(0),
    });
    await this.#ahead;
    this.#ahead = write(db, early);
    // It is awaited later, unless the checkpoint has failed by then.
    this.#ahead.catch(() => {});
    await endOfTurn();
    if (performance.now() - this.beganAt < LONGEST_MS) this.resumedAt = performance.now();
  }

  /** If a precondition is given and does not hold, this stores nothing and returns undefined. */
  async store(db: Db): Promise<CheckpointResult>;
  async store(db: Db, precondition: Precondition): Promise<CheckpointResult | undefined>;
  async store(db: Db, precondition?: Precondition): Promise<CheckpointResult | undefined> {
    const { writes, tasks, notices } = this;
    const { family } = this.services;
    for (const run of this.runs.values()) run.flush(precondition !== undefined);
    await this.#ahead;
    await giveTurns(db, tasks, this.now, family);
    const { deliveries, timers } = tasks.flush(writes);
    await this.journal.write(db);
    Object.assign(writes, await this.items.write(db));
    // A run that asks for a concurrency slot here may lose the one that it has.
    if (!this.admission.wantsSlots) this.succession.choose(writes, deliveries);
    const askedAt = performance.now();
    const written = await write(db, writes, precondition);
    if (precondition && !written) return undefined;
    if (written?.claimed_at) this.services.clock.note(written.claimed_at, askedAt);
    const successors = written ? this.succession.claimed(written, this.runs) : [];
    if (await this.queues.write(db, writes)) notices.add('queues');
    const admitted = await this.admission.finish(db, this.#leavingSlots);
    const grants = this.#hasLocks ? await grantLocks(db, this.locks, family) : [];

    const states = new Map<string, Versioned>();
    const answers = new Map<Notice, RunAnswer | undefined>();
    const retentions = new Map<string, number>();
    for (const run of this.runs.values()) {
      const { row, program, ending } = run;
      if (ending) answers.set(`ended ${row.id}`, run.asAnswer());
      else states.set(row.key, run.asCommitted(written?.revision as string));
      if (ending && program.logRetention) retentions.set(row.workflow, program.logRetention);
    }
    return {
      deliveries: [...deliveries.filter(({ state }) => state === 'ready'), ...admitted],
      successors,
      timers,
      grants,
      notices: [...notices, ...answers.keys()],
      answers,
      states,
      retentions,
      committed: this.committed,
    };
  }
}
