import { setTimeout as sleep } from 'node:timers/promises';
import { type Registry, Seals } from '@stepwell/actions';
import type { Place } from '@stepwell/machine';
import { type ClaimedTask, countCrashed, DatabaseUnavailable, readSealKey } from '@stepwell/store';
import type { LogLine } from '../checkpoint/inputs.ts';
import { Capacity } from '../delivery/capacity.ts';
import type { Job } from '../delivery/jobs.ts';
import { queuesOf } from '../delivery/routes.ts';
import type { Engine } from '../engine.ts';
import { hasOverdueJob, STALL_MS, whyUnreachable } from '../health.ts';
import { HEARTBEAT_MS, Heartbeat } from '../heartbeat.ts';
import { addLostJobs } from '../scheduler/reconcile.ts';
import { persist, repeat, settlesWithin, warnUnlessAway } from '../waiting.ts';
import { ABORT_GRACE_MS, type Performed, perform } from './attempt.ts';
import { AttemptLog } from './attempt-log.ts';
import { type Attempt, Attempts } from './attempts.ts';
import { performChore } from './chores.ts';
import { Claims } from './claims.ts';
import { Company } from './company.ts';
import { Intake } from './intake.ts';
import { type Offer, Offers } from './offers.ts';
import { AttemptProgress } from './progress.ts';
import { ResultBudget } from './result-budget.ts';
import { tracingStrays } from './strays.ts';
import { newClaim, SUSPECT_AFTER_CRASHES, Suspects } from './suspects.ts';
import { Throttle } from './throttle.ts';
import { Turnstile } from './turnstile.ts';

/** How long a stopping worker waits for its last checkpoints. */
const LAST_CHECKPOINTS_MS = ABORT_GRACE_MS + 3000;

export interface WorkerOptions {
  readonly registry: Registry;
  /** How many tasks it works on at once. */
  readonly concurrency: number;
  readonly place: Place;
  /** It also takes the steps of runs that are pinned to this build. */
  readonly build?: string;
  /** It takes up edits to the code of its actions. */
  readonly reloads: boolean;
}

interface Ended {
  readonly task: ClaimedTask;
  readonly performed: Performed;
  readonly lines: LogLine[];
  readonly hasProgress: boolean;
}

/** A successor whose job has not come, or which its worker has given up, goes back to the shared queues, as if it had never been claimed. */
const notBegun = (task: ClaimedTask): Ended => ({
  task,
  performed: { report: { kind: 'early' }, bytes: 0 },
  lines: [],
  hasProgress: false,
});

const bytesOf = (lines: readonly LogLine[]): number => lines.reduce((sum, { message }) => sum + message.length, 0);

/** Takes jobs, claims their tasks, runs their actions and records the outcomes. */
export class Worker {
  readonly #heartbeat: Heartbeat;
  readonly #capacity: Capacity;
  readonly #company: Company;
  readonly #slots: Turnstile;
  readonly #suspects: Suspects;
  readonly #claims: Claims;
  readonly #intake: Intake;
  readonly #offers: Offers;
  readonly #results = new ResultBudget();
  readonly #attempts: Attempts;
  readonly #handling = new Set<Promise<void>>();
  readonly #stopped = new AbortController();
  #isStopping = false;
  /** When it last took or finished a job. */
  #movedAt = Number.NEGATIVE_INFINITY;

  private constructor(
    private readonly engine: Engine,
    private readonly options: WorkerOptions,
    private readonly seals: Seals,
  ) {
    const queues = queuesOf(options.place, options.build);
    this.#capacity = new Capacity(options.concurrency);
    this.#company = new Company(engine);
    this.#attempts = new Attempts(engine);
    this.#heartbeat = new Heartbeat(engine, 'worker', queues, () => this.#attempts.abortAll());
    this.#intake = new Intake(engine, queues, this.#capacity, (job) => this.#track(this.#admit(job)));
    this.#claims = new Claims(engine, options.place, this.#heartbeat);
    this.#offers = new Offers(engine.broker, {
      claimantFor: (queue) =>
        this.#heartbeat.isFresh && this.#suspects.isIdle && !this.#isStopping && this.#intake.takesFrom(queue)
          ? this.#claims.claimant
          : undefined,
    });
    this.#slots = new Turnstile(options.concurrency);
    this.#suspects = new Suspects(() => countCrashed(engine.db, SUSPECT_AFTER_CRASHES, engine.family));
  }

  static async start(engine: Engine, options: WorkerOptions): Promise<Worker> {
    const worker = new Worker(
      engine,
      options,
      new Seals(await persist(engine.log, engine.closing, () => readSealKey(engine.db))),
    );
    if (engine.database.isEmbedded) {
      // The jobs of former holders may be for other runs than this worker's, and are quicker to make anew than to wait out.
      await engine.broker.clear();
      await addLostJobs(engine, 0);
    }
    await worker.#heartbeat.start();
    await worker.#watchCode();
    void repeat(engine.log, worker.#stopped.signal, HEARTBEAT_MS, () => worker.#audit());
    await persist(engine.log, engine.closing, () => worker.#intake.review());
    if (options.build) void repeat(engine.log, worker.#stopped.signal, HEARTBEAT_MS, () => worker.#intake.review());
    engine.offerToStart = () => worker.#offerToStart();
    void engine.database.superseded.then(() => worker.#quit());
    return worker;
  }

  /** Takes no more tasks and lets its own finish. Those that outlast `graceMs` are aborted and handed back, at no cost to them. */
  async stop(graceMs: number): Promise<void> {
    this.#isStopping = true;
    const consumed = this.#intake.stop();
    if (!(await settlesWithin(graceMs, Promise.allSettled(this.#handling)))) this.#attempts.abortAll();
    await settlesWithin(LAST_CHECKPOINTS_MS, Promise.allSettled(this.#handling));
    await settlesWithin(ABORT_GRACE_MS, consumed);
    await this.#offers.close();
    this.#stopped.abort();
    this.#attempts.stopListening();
    await this.#heartbeat.stop();
  }

  /** A worker whose slots are all busy is ready: it takes work as fast as it can. */
  async whyNotReady(): Promise<string | undefined> {
    if (this.#isStopping) return 'The worker is draining.';
    const away = await whyUnreachable(this.engine, true);
    if (away) return away;
    if (!this.#heartbeat.isFresh) return 'The worker cannot renew its registration.';
    const { concurrency } = this.options;
    const isIdle = (): boolean => this.#handling.size < concurrency && performance.now() - this.#movedAt > STALL_MS;
    const isStalled = isIdle() && (await hasOverdueJob(this.engine, this.#intake.queues)) && isIdle();
    return isStalled ? 'The worker has stalled: it has free slots, and takes none of the jobs that wait.' : undefined;
  }

  #watchCode(): Promise<void> {
    const { registry, reloads } = this.options;
    return registry.code.watch({
      reloads,
      // A process that works for one family loads only what that family calls.
      loadsAll: this.engine.family === undefined,
      signal: this.#stopped.signal,
      log: this.engine.log,
      onFaults: (faults) =>
        this.#heartbeat.setFaults(faults.map(({ file, report }) => ({ file, report: registry.vault.mask(report) }))),
    });
  }

  #track(work: Promise<void>): Promise<void> {
    this.#movedAt = performance.now();
    const handled = work.finally(() => {
      this.#handling.delete(handled);
      this.#movedAt = performance.now();
    });
    this.#handling.add(handled);
    return handled;
  }

  /**
   * A worker that is not alone makes this offer only while it is idle, so that new runs spread over a fleet. The last free slot
   * is kept for the job that the intake is waiting for.
   */
  #offerToStart(): Offer | undefined {
    const [since, busy] = [performance.now(), this.#handling.size];
    const hasRoom = busy + 1 < this.options.concurrency && (busy === 0 || this.#company.isAlone());
    const offer = hasRoom ? this.#offers.make(this.#heartbeat.id, since) : undefined;
    if (!offer) return undefined;
    const attempt = this.#attempts.hold(offer.claim, offer);
    const work = this.#capacity.lend(() => this.#slots.through(() => this.#work(attempt, offer.answered, since)));
    this.#track(work).catch(warnUnlessAway(this.engine.log, 'A step'));
    return offer;
  }

  get #mustWait(): boolean {
    return !this.#heartbeat.isFresh && !this.#isStopping;
  }

  async #admit(job: Job): Promise<void> {
    const inSlot = (isAmongSuspects: boolean): Promise<void> =>
      this.#slots.through(() => this.#attempt(job, isAmongSuspects));
    if (job.crashes >= SUSPECT_AFTER_CRASHES) return this.#suspects.through(job.crashes, inSlot);
    await this.#suspects.standingBack;
    return inSlot(false);
  }

  async #attempt({ run, id, crashes }: Job, isAmongSuspects: boolean): Promise<void> {
    while (this.#mustWait) await sleep(100);
    if (this.#isStopping) return;
    const attempt = this.#attempts.hold(newClaim(isAmongSuspects));
    const most_crashes = Math.max(crashes, SUSPECT_AFTER_CRASHES - 1);
    return this.#work(attempt, this.#claims.take({ run, id, claim: attempt.claim, most_crashes }), performance.now());
  }

  /** Does a task in its slot, and then each successor that a checkpoint claims for that slot. */
  async #work(first: Attempt, claimed: Promise<ClaimedTask | undefined>, since: number): Promise<void> {
    let next = first;
    try {
      for (let task = await claimed; task; ) {
        const attempt = next;
        attempt.isClaimed = true;
        const begins = !attempt.offer || ((await attempt.offer.job?.delivered) && !attempt.abort.signal.aborted);
        const ended = begins ? await this.#perform(task, attempt.abort) : notBegun(task);
        // A suspect's slot belongs to its group.
        const offer = begins && task.crashes === 0 ? this.#offers.make(this.#heartbeat.id, since) : undefined;
        if (offer) next = this.#attempts.hold(offer.claim, offer);
        try {
          const recorded = this.#record(ended, offer).then(() => undefined);
          task = await (offer ? Promise.race([offer.answered, recorded]) : recorded);
        } finally {
          this.#attempts.release(attempt);
        }
      }
    } catch (error) {
      // The process is closing with the database away; the task is recovered like any other of a dead worker.
      if (!(error instanceof DatabaseUnavailable)) throw error;
    } finally {
      this.#attempts.release(next);
    }
  }

  #record({ task, performed, lines, hasProgress }: Ended, offer: Offer | undefined): Promise<void> {
    const { run, id, root, claim } = task;
    return this.#results.through(performed, () =>
      this.engine.checkpointer.record(
        { kind: 'report', run, id, root, claim, report: performed.report, lines, claimed: task, hasProgress, offer },
        performed.bytes + bytesOf(lines),
      ),
    );
  }

  async #perform(task: ClaimedTask, abort: AbortController): Promise<Ended> {
    const { signal } = abort;
    const { db, definitions, checkpointer, limits, closing, tracing } = this.engine;
    const { program } = await persist(this.engine.log, closing, () => definitions.get(db, task.definition));
    const { run, id, root, claim } = task;
    const log = new AttemptLog(limits, (lines) =>
      checkpointer.tryToRecord({ kind: 'report', run, id, root, claim, lines }, bytesOf(lines)),
    );
    const throttle = new Throttle(this.engine, task);
    const progress = new AttemptProgress(this.engine, task, abort);
    const attempt = (traceparent?: string): Promise<Performed> =>
      perform(task, {
        traceparent,
        throttle,
        progress,
        seals: this.seals,
        files: this.engine.files,
        program,
        registry: this.options.registry,
        isOneOfMany: !this.engine.database.isEmbedded,
        checkClaim: async () => {
          this.#heartbeat.checkClock();
          while (this.#mustWait && !signal.aborted) await sleep(100);
        },
        findWorkflow: (name) => persist(this.engine.log, closing, () => definitions.findChild(db, name, program.build)),
        doChore: () => performChore(this.engine, task, program, signal),
        signal,
        limits,
        log: (...line) => log.add(...line),
      });
    const work = (): Promise<Performed> => (tracing ? tracing(task, attempt) : attempt());
    const performed = await (task.crashes > 0 ? tracingStrays(abort, work) : work());
    await throttle.heed(performed.report);
    await progress.close();
    return { task, performed, lines: log.close(), hasProgress: progress.isStored };
  }

  #audit(): Promise<void> {
    this.engine.cache.sweep();
    return this.#attempts.audit(this.#heartbeat.id);
  }

  /** No outcome could be stored any more. */
  #quit(): void {
    this.#isStopping = true;
    this.#attempts.abortAll();
  }
}
