import type { Value } from '@stepwell/expressions';
import type { Failure, Outcome, TaskId } from '@stepwell/machine';
import type { Spot } from '../selector.ts';
import type { Run } from './run.ts';

export const resulting = (value: Value): Outcome => ({ kind: 'result', value });
export const failing = (failure: Failure): Outcome => ({ kind: 'failure', failure });

/** One attempt at a task, or a timer. Whatever was planned for it lapses once it is over. */
export class Task {
  isOver = false;
  child?: Run;
  /** What only the test or another branch can give it, as in `the signal "paid"`. */
  waitsFor?: string;

  constructor(
    readonly run: Run,
    readonly id: TaskId,
    readonly spot?: Spot,
  ) {}

  at(time: number, act: () => void | Promise<void>): void {
    this.run.simulation.agenda.plan(time, act, this);
  }

  end(outcome: Outcome, afterMs = 0): void {
    this.at(this.run.simulation.agenda.now + afterMs, () => this.run.settle(this, outcome));
  }

  /** Tells the machine whether all that it does is wait for a signal or a person. */
  setWaiting(isWaiting: boolean): void {
    this.at(this.run.simulation.agenda.now, () => this.run.feed({ kind: 'waiting', task: this.id, isWaiting }));
  }
}
