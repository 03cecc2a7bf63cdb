import { setTimeout as sleep } from 'node:timers/promises';
import { type Registry, Seals } from '@stepwell/actions';
import type { Place } from '@stepwell/machine';
import { type ClaimedTask, countCrashed, DatabaseUnavailable, listClaims, readSealKey } from '@stepwell/store';
import type { LogLine } from '../checkpoint/inputs.ts';
import type { Job } from '../delivery/jobs.ts';
import { queuesOf } from '../delivery/routes.ts';
import type { Engine } from '../engine.ts';
import { hasOverdueJob, STALL_MS, whyUnreachable } from '../health.ts';
import { HEARTBEAT_MS, Heartbeat } from '../heartbeat.ts';
import { addLostJobs } from '../scheduler/reconcile.ts';
import { persist, repeat, settlesWithin } from '../waiting.ts';
import { ABORT_GRACE_MS, type Performed, perform } from './attempt.ts';
import { AttemptLog } from './attempt-log.ts';
import { performChore } from './chores.ts';
import { Claims } from './claims.ts';
import { Intake } from './intake.ts';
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

interface Attempt {
  readonly abort: AbortController;
  isClaimed: boolean;
}

/** Takes jobs, claims their tasks, runs their actions and records the outcomes. */
export class Worker {
  readonly #heartbeat: Heartbeat;
  readonly #slots: Turnstile;
  readonly #suspects: Suspects;
  readonly #claims: Claims;
  readonly #intake: Intake;
  readonly #results = new ResultBudget();
  /** By claim token: from before the claim is sent until after its outcome is committed. */
  readonly #attempts = new Map<string, Attempt>();
  readonly #handling = new Set<Promise<void>>();
  readonly #stopped = new AbortController();
  #isStopping = false;
  /** When it last took or finished a job. */
  #movedAt = Number.NEGATIVE_INFINITY;
  #listening: { id: string; stop(): void } | undefined;

  private constructor(
    private readonly engine: Engine,
    private readonly options: WorkerOptions,
    private readonly seals: Seals,
  ) {
    const queues = queuesOf(options.place, options.build);
    this.#heartbeat = new Heartbeat(engine, 'worker', queues, () => this.#abortAll());
    this.#intake = new Intake(engine, queues, options.concurrency, (job) => this.#handle(job));
    this.#claims = new Claims(engine, options.place, this.#heartbeat, this.#attempts);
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
      await engine.broker.clear(queuesOf(options.place, options.build));
      await addLostJobs(engine, 0);
    }
    await worker.#heartbeat.start();
    await worker.#watchCode();
    void repeat(engine.log, worker.#stopped.signal, HEARTBEAT_MS, () => worker.#audit());
    await persist(engine.log, engine.closing, () => worker.#intake.review());
    if (options.build) void repeat(engine.log, worker.#stopped.signal, HEARTBEAT_MS, () => worker.#intake.review());
    void engine.database.superseded.then(() => worker.#quit());
    return worker;
  }

  /** Takes no more tasks and lets its own finish. Those that outlast `graceMs` are aborted and handed back, at no cost to them. */
  async stop(graceMs: number): Promise<void> {
    this.#isStopping = true;
    const consumed = this.#intake.stop();
    if (!(await settlesWithin(graceMs, Promise.allSettled(this.#handling)))) this.#abortAll();
    await settlesWithin(LAST_CHECKPOINTS_MS, Promise.allSettled(this.#handling));
    await settlesWithin(ABORT_GRACE_MS, consumed);
    this.#stopped.abort();
    this.#listening?.stop();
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

  #handle(job: Job): Promise<void> {
    this.#movedAt = performance.now();
    const handled = this.#admit(job).finally(() => {
      this.#handling.delete(handled);
      this.#movedAt = performance.now();
    });
    this.#handling.add(handled);
    return handled;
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
    const claim = newClaim(isAmongSuspects);
    const attempt = { abort: new AbortController(), isClaimed: false };
    this.#attempts.set(claim, attempt);
    try {
      const most_crashes = Math.max(crashes, SUSPECT_AFTER_CRASHES - 1);
      const task = await this.#claims.take({ run, id, claim, most_crashes });
      if (!task) return;
      attempt.isClaimed = true;
      await this.#perform(task, attempt.abort);
    } catch (error) {
      // The process is closing with the database away; the task is recovered like any other of a dead worker.
      if (!(error instanceof DatabaseUnavailable)) throw error;
    } finally {
      this.#attempts.delete(claim);
    }
  }

  async #perform(task: ClaimedTask, abort: AbortController): Promise<void> {
    const { signal } = abort;
    const { db, definitions, checkpointer, limits, closing, tracing } = this.engine;
    const { program } = await persist(this.engine.log, closing, () => definitions.get(db, task.definition));
    const { run, id, root, claim } = task;
    const bytesOf = (lines: readonly LogLine[]): number => lines.reduce((sum, { message }) => sum + message.length, 0);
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
    const lines = log.close();
    await this.#results.through(performed, () =>
      checkpointer.record(
        {
          kind: 'report',
          run,
          id,
          root,
          claim,
          report: performed.report,
          lines,
          claimed: task,
          hasProgress: progress.isStored,
        },
        performed.bytes + bytesOf(lines),
      ),
    );
  }

  /** Makes this worker and Postgres agree on what it holds. */
  async #audit(): Promise<void> {
    const { db, checkpointer, notices, cache } = this.engine;
    const { id } = this.#heartbeat;
    if (this.#listening?.id !== id) {
      this.#listening?.stop();
      // If an audit fails after a notice, the next regular one fails too and reports it.
      this.#listening = { id, stop: notices.on(`cancelled on ${id}`, () => this.#audit().catch(() => {})) };
    }
    cache.sweep();

    const claimed = [...this.#attempts].filter(([, { isClaimed }]) => isClaimed);
    const stored = new Map((await listClaims(db, id)).map((row) => [row.claim, row]));
    for (const [claim, attempt] of claimed) if (!stored.has(claim)) attempt.abort.abort();
    for (const { is_cancelled, ...claim } of stored.values()) {
      const attempt = this.#attempts.get(claim.claim);
      if (attempt && is_cancelled) attempt.abort.abort();
      // The answer to this claim was lost on the way, or the attempt has just ended, and then this changes nothing.
      if (!attempt)
        void checkpointer.tryToRecord({ ...claim, kind: 'report', report: { kind: 'lost', isCrash: false } });
    }
  }

  /** No outcome could be stored any more. */
  #quit(): void {
    this.#isStopping = true;
    this.#abortAll();
  }

  #abortAll(): void {
    for (const { abort } of this.#attempts.values()) abort.abort();
  }
}
