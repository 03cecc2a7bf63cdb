import { setMaxListeners } from 'node:events';
import {
  closeUpTurns,
  dropIdleThrottles,
  dropOldEvents,
  listLiveProcesses,
  type Pending,
  releaseOrphanedCheckouts,
  removeSilentProcesses,
} from '@stepwell/store';
import { ownQueueOf } from '../delivery/routes.ts';
import type { Engine } from '../engine.ts';
import { whyUnreachable } from '../health.ts';
import { HEARTBEAT_MS, Heartbeat, SILENT_MS } from '../heartbeat.ts';
import { tidyQueues, watchPools } from '../pools/watch.ts';
import { watchTriggers } from '../triggers/watch.ts';
import { repeat, settlesWithin } from '../waiting.ts';
import { breakDeadlock } from './deadlocks.ts';
import { FEED_MS, Feeder } from './feeder.ts';
import { HostWatch } from './hosts.ts';
import { Lookout } from './lookout.ts';
import {
  addLostJobs,
  announceLateRuns,
  fillLocks,
  fillSlots,
  recoverTasks,
  releaseUnpaused,
  wakeDueTasks,
} from './reconcile.ts';
import { VACUUM_WATCH_MS, VacuumWatch } from './vacuum.ts';

const TIMERS_MS = 500;
const RECONCILE_MS = 1000;
const SLOTS_MS = 2000;
const TIDY_MS = 60_000;
/** A longer gap between two looks at the database counts as an outage. */
const CONTACT_GAP_MS = 2 * HEARTBEAT_MS;
/** A look for due timers that has not succeeded for this long has stalled. */
const TIMERS_STALL_MS = 60_000;

/** Fires timers and repairs whatever a crash or a lost job left behind. Any number can run at once. */
export class Scheduler {
  readonly #heartbeat: Heartbeat;
  readonly #stopped = new AbortController();
  readonly #lookout: Lookout;
  readonly #loops: Promise<void>[] = [];
  #contact = { since: performance.now(), last: performance.now() };
  #wokeTimersAt = performance.now();

  private constructor(private readonly engine: Engine) {
    this.#heartbeat = new Heartbeat(engine, 'scheduler');
    this.#lookout = new Lookout(engine.db, this.#stopped.signal);
    // Each loop listens while it pauses.
    setMaxListeners(0, this.#stopped.signal);
  }

  /** `hostGraceMs` is how long a shell step waits for its host. */
  static async start(engine: Engine, hostGraceMs: number): Promise<Scheduler> {
    const scheduler = new Scheduler(engine);
    await scheduler.#heartbeat.start();
    scheduler.every(TIMERS_MS, () => scheduler.#lookout.look());
    scheduler.every(TIMERS_MS, async () => {
      if (!scheduler.#lookout.rulesOut('timers')) await wakeDueTasks(engine);
      scheduler.#wokeTimersAt = performance.now();
    });
    scheduler.every(TIMERS_MS, () => releaseUnpaused(engine), 'heldTasks');
    scheduler.every(TIMERS_MS, () => announceLateRuns(engine), 'lateRuns');
    const feeder = new Feeder(engine);
    scheduler.every(FEED_MS, () => feeder.feed(), 'readyTasks');
    scheduler.every(RECONCILE_MS, () => addLostJobs(engine), 'readyTasks');
    const fillLimits = () => Promise.all([fillSlots(engine), fillLocks(engine)]).then(() => breakDeadlock(engine));
    scheduler.every(SLOTS_MS, fillLimits, 'limits');
    scheduler.every(SLOTS_MS, () => closeUpTurns(engine.db, engine.family), 'turns');
    scheduler.every(TIDY_MS, () => dropIdleThrottles(engine.db));
    scheduler.every(SLOTS_MS, () => releaseOrphanedCheckouts(engine.db));
    scheduler.every(TIDY_MS, () => dropOldEvents(engine.db));
    if (!engine.database.isEmbedded) {
      const hosts = new HostWatch(engine, hostGraceMs);
      scheduler.every(RECONCILE_MS, () => scheduler.#judgeSilence(hosts));
      const vacuum = new VacuumWatch(engine);
      scheduler.every(VACUUM_WATCH_MS, () => vacuum.look());
      scheduler.every(RECONCILE_MS, () => recoverTasks(engine, undefined));
    }
    return scheduler;
  }

  /** With a `sign`, the work is done only while that shows. */
  every(pauseMs: number, work: (stopped: AbortSignal) => Promise<unknown>, sign?: keyof Pending): void {
    const { signal } = this.#stopped;
    const once = () => work(signal);
    this.#loops.push(repeat(this.engine.log, signal, pauseMs, sign ? this.#lookout.when(sign, once) : once));
  }

  /** Starts the runs of triggers and of pools. `mayFire` says whether the published workflows are up to date. */
  fireTriggers(mayFire: () => Promise<boolean>): void {
    this.#loops.push(watchTriggers(this.engine, this.#stopped.signal, this.#lookout, mayFire));
    this.#loops.push(watchPools(this.engine, this.#stopped.signal, this.#lookout));
    this.every(TIDY_MS, () => tidyQueues(this.engine, this.#stopped.signal));
  }

  /** The scheduler that has run longest is the one that publishes. */
  async isElected(): Promise<boolean> {
    const live = await listLiveProcesses(this.engine.db, SILENT_MS);
    return live.find(({ role }) => role === 'scheduler')?.id === this.#heartbeat.id;
  }

  async whyNotReady(): Promise<string | undefined> {
    if (this.#stopped.signal.aborted) return 'The scheduler is stopping.';
    const away = await whyUnreachable(this.engine, true);
    if (away) return away;
    if (!this.#heartbeat.isCurrent) return 'The scheduler cannot renew its registration.';
    return performance.now() - this.#wokeTimersAt > TIMERS_STALL_MS
      ? 'The scheduler is behind with its timers.'
      : undefined;
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await settlesWithin(HEARTBEAT_MS, Promise.all(this.#loops));
    await this.#heartbeat.stop();
  }

  /** Silence counts only while this scheduler could itself reach the database, so an outage of Postgres expires nobody. */
  async #judgeSilence(hosts: HostWatch): Promise<void> {
    const { db, log, broker } = this.engine;
    await listLiveProcesses(db, SILENT_MS);
    const now = performance.now();
    this.#contact = { since: now - this.#contact.last > CONTACT_GAP_MS ? now : this.#contact.since, last: now };
    if (now - this.#contact.since < SILENT_MS) return;
    for (const { id, role, host, pid } of await removeSilentProcesses(db, SILENT_MS)) {
      log('warn', `The ${role} with process id ${pid} on ${host} has gone silent; its work moves on.`);
      if (role === 'worker') void broker.remove(ownQueueOf(id));
    }
    await hosts.look();
  }
}
