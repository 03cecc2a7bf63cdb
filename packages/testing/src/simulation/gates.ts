import type { Command } from '@stepwell/machine';
import type { Agenda } from './agenda.ts';
import { failing, resulting, type Task } from './task.ts';

type Throttle = Extract<Command, { kind: 'throttle' }>['throttle'];

interface Lock {
  readonly task: Task;
  readonly key: string;
  readonly limit: number;
  isHeld: boolean;
}

/** The locks and throttles that a family of runs shares. */
export class Gates {
  /** In the order that they were asked for, by run and task. */
  readonly #locks = new Map<string, Lock>();
  readonly #nextTurn = new Map<string, number>();
  readonly #pausedUntil = new Map<string, number>();

  constructor(private readonly agenda: Agenda) {}

  lock(task: Task, { key, limit, dueAt }: Extract<Command, { kind: 'lock' }>): void {
    const lock = { task, key, limit, isHeld: false };
    this.#locks.set(`${task.id} ${task.run.id}`, lock);
    task.waitsFor = `the lock "${key}"`;
    const late = failing({ code: 'timeout', message: `the lock "${key}" was not free in time` });
    if (dueAt !== undefined) task.at(dueAt, () => (lock.isHeld ? undefined : task.run.settle(task, late)));
    this.#grant(key);
  }

  unlock(run: string, task: number): void {
    const lock = this.#locks.get(`${task} ${run}`);
    this.#locks.delete(`${task} ${run}`);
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
