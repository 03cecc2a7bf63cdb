import type { Command } from '@stepwell/machine';
import type { Agenda } from './agenda.ts';
import { failing, resulting, type Task } from './task.ts';

type Throttle = Extract<Command, { kind: 'throttle' }>['throttle'];

interface Lock {
  readonly task: Task;
  readonly key: string;
  readonly limit: number;
  /** The locks that cannot be given up before this one is had. */
  readonly around: readonly string[];
  isHeld: boolean;
}

export const lockId = (run: string, task: number): string => `${task} ${run}`;

/** The locks and throttles that a family of runs shares. */
export class Gates {
  /** In the order that they were asked for, by run and task. */
  readonly #locks = new Map<string, Lock>();
  readonly #nextTurn = new Map<string, number>();
  readonly #pausedUntil = new Map<string, number>();

  constructor(private readonly agenda: Agenda) {}

  lock(task: Task, { key, limit, dueAt, holding }: Extract<Command, { kind: 'lock' }>): void {
    const lock = { task, key, limit, around: task.run.withOuterLocks(holding), isHeld: false };
    this.#locks.set(lockId(task.run.id, task.id), lock);
    task.waitsFor = `the lock "${key}"`;
    const late = failing({ code: 'timeout', message: `the lock "${key}" was not free in time` });
    if (dueAt !== undefined) task.at(dueAt, () => (lock.isHeld ? undefined : task.run.settle(task, late)));
    this.#grant(key);
    if (lock.isHeld || lock.around.length === 0) return;
    task.at(this.agenda.now, () => {
      if (!this.#isHopeless(lock)) return;
      this.unlock(task.run.id, task.id);
      const message = `the lock "${key}" is held by a run or a step that waits for this one, or for another that is stuck so`;
      task.run.settle(task, failing({ code: 'deadlock', message, isPermanent: true }));
    });
  }

  /** Whether all that hold its key wait, directly or not, for what can never be had. */
  #isHopeless(lock: Lock): boolean {
    const held = [...this.#locks].filter(([, { isHeld }]) => isHeld);
    let stuck = [...this.#locks.values()].filter(({ isHeld }) => !isHeld);
    for (let count = 0; count !== stuck.length; ) {
      const kept = new Set(stuck.flatMap(({ around }) => around));
      count = stuck.length;
      stuck = stuck.filter(({ key }) => held.every(([id, holder]) => holder.key !== key || kept.has(id)));
    }
    return stuck.includes(lock);
  }

  unlock(run: string, task: number): void {
    const lock = this.#locks.get(lockId(run, task));
    this.#locks.delete(lockId(run, task));
    if (lock) this.#grant(lock.key);
  }

  #grant(key: string): void {
    let holders = 0;
    for (const lock of this.#locks.values()) {
      if (lock.key !== key) continue;
      if (!lock.isHeld && holders >= lock.limit) return;
      if (!lock.isHeld) lock.task.end(resulting(null));
      lock.isHeld = true;
      holders += 1;
    }
  }

  /** Starts a task at its turn. Without a throttle, that is now. */
  admit(task: Task, throttle: Throttle | undefined, start: () => void | Promise<void>): void {
    const { key = '', intervalMs = 0 } = throttle ?? {};
    if (intervalMs === 0) {
      task.at(this.agenda.now, start);
      return;
    }
    const pausedUntil = (): number => this.#pausedUntil.get(key) ?? this.agenda.now;
    const turn = Math.max(this.agenda.now, this.#nextTurn.get(key) ?? this.agenda.now, pausedUntil());
    this.#nextTurn.set(key, turn + intervalMs);
    task.at(Math.ceil(turn), () => (pausedUntil() > this.agenda.now ? this.admit(task, throttle, start) : start()));
  }

  /** Passes a `Retry-After` on to all that share the key. */
  pause({ key }: Throttle, forMs: number): void {
    this.#pausedUntil.set(key, Math.max(this.#pausedUntil.get(key) ?? 0, this.agenda.now + forMs));
  }
}
