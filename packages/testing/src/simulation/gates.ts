import { deadlockFailure, findDeadlock, waitTimedOut } from '@stepwell/actions';
import type { Command } from '@stepwell/machine';
import type { Agenda } from './agenda.ts';
import { failing, resulting, type Task } from './task.ts';

type Throttle = Extract<Command, { kind: 'throttle' }>['throttle'];

interface Lock {
  readonly task: Task;
  readonly key: string;
  readonly limit: number;
  readonly arrival: number;
  /** The locks that cannot be given up before this one is had. */
  readonly above: readonly string[];
  isHeld: boolean;
}

export const lockId = (run: string, task: number): string => `${task} ${run}`;

/** The locks and throttles that a family of runs shares. */
export class Gates {
  /** In the order that they were asked for, by run and task. */
  readonly #locks = new Map<string, Lock>();
  /** The waiters that hold other locks meanwhile. Only they can be in a deadlock. */
  readonly #nested = new Set<Lock>();
  readonly #nextTurn = new Map<string, number>();
  readonly #pausedUntil = new Map<string, number>();
  #arrivals = 0;

  constructor(private readonly agenda: Agenda) {}

  lock(task: Task, { key, limit, dueAt, holding }: Extract<Command, { kind: 'lock' }>): void {
    const lock = {
      task,
      key,
      limit,
      arrival: this.#arrivals++,
      above: task.run.withOuterLocks(holding),
      isHeld: false,
    };
    this.#locks.set(lockId(task.run.id, task.id), lock);
    if (lock.above.length > 0) this.#nested.add(lock);
    task.waitsFor = `the lock "${key}"`;
    if (dueAt !== undefined)
      task.at(dueAt, () => (lock.isHeld ? undefined : task.run.settle(task, waitTimedOut('lock', key))));
    this.#grant(key);
  }

  unlock(run: string, task: number): void {
    const lock = this.#locks.get(lockId(run, task));
    this.#locks.delete(lockId(run, task));
    if (lock) this.#grant(lock.key);
  }

  /** Lets waiters in, first come first served, within the lowest limit of any that would then hold the key. The engine does this in SQL. */
  #grant(key: string): void {
    let [holders, limit] = [0, Number.POSITIVE_INFINITY];
    for (const lock of this.#locks.values()) {
      if (lock.key !== key) continue;
      holders += 1;
      limit = Math.min(limit, lock.limit);
      if (lock.isHeld) continue;
      if (holders > limit) {
        if (this.#nested.size > 0) this.agenda.plan(this.agenda.now, () => this.#breakDeadlock());
        return;
      }
      lock.isHeld = true;
      lock.task.end(resulting(null));
    }
  }

  #breakDeadlock(): void {
    for (const lock of this.#nested) if (lock.isHeld || lock.task.isOver) this.#nested.delete(lock);
    const holders = new Map<string, string[]>();
    for (const [id, { key, isHeld }] of this.#locks) if (isHeld) holders.get(key)?.push(id) ?? holders.set(key, [id]);
    const last = findDeadlock(
      Array.from(this.#nested, ({ task, key, arrival, above }) => ({
        task,
        key,
        arrival,
        above,
        holders: holders.get(key) ?? [],
      })),
    );
    if (!last) return;
    last.task.run.settle(last.task, failing(deadlockFailure(last.key)));
    this.agenda.plan(this.agenda.now, () => this.#breakDeadlock());
  }

  /** Starts a task at its turn. Without a throttle, that is now. */
  admit(task: Task, throttle: Throttle | undefined, start: () => void | Promise<void>): void {
    if (!throttle) {
      task.at(this.agenda.now, start);
      return;
    }
    const { key, intervalMs } = throttle;
    const pausedUntil = (): number => this.#pausedUntil.get(key) ?? this.agenda.now;
    // A call inside a throttled block takes no turn of its own, but waits out a pause.
    if (intervalMs === 0) {
      task.at(pausedUntil(), start);
      return;
    }
    const turn = Math.max(this.agenda.now, this.#nextTurn.get(key) ?? this.agenda.now, pausedUntil());
    this.#nextTurn.set(key, turn + intervalMs);
    task.at(Math.ceil(turn), () => (pausedUntil() > this.agenda.now ? this.admit(task, throttle, start) : start()));
  }

  /** Passes a `Retry-After` on to all that share the key. */
  pause({ key }: Throttle, forMs: number): void {
    this.#pausedUntil.set(key, Math.max(this.#pausedUntil.get(key) ?? 0, this.agenda.now + forMs));
  }
}
