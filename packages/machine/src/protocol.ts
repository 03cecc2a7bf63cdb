import type { Environment, Value, ValueMap } from '@stepwell/expressions';
import type { Path } from '@stepwell/language';
import type { Failure, StepFailure } from './failure.ts';

/** Numbers a run's tasks and timers. The task that starts the run is 0. */
export type TaskId = number;

/** How one attempt at a task ended. A timer that fires gives a null result. */
export type Outcome =
  | { readonly kind: 'result'; readonly value: Value }
  | {
      readonly kind: 'failure';
      readonly failure: Failure;
      /** Stands as the result where no retry follows, as an HTTP 503 does when the file reads its status. */
      readonly fallback?: Value;
    }
  | { readonly kind: 'cancelled' };

/** Where a shell step ran: its host, and the labels of its worker. */
export interface Place {
  readonly host: string;
  readonly labels: readonly string[];
}

export type Event =
  | { readonly kind: 'start'; readonly inputs: ValueMap }
  | { readonly kind: 'outcome'; readonly task: TaskId; readonly outcome: Outcome; readonly place?: Place }
  | { readonly kind: 'cancel' };

export type Ending =
  | { readonly status: 'completed'; readonly outputJson: string }
  | { readonly status: 'failed'; readonly failure: Failure & Partial<StepFailure> }
  | { readonly status: 'cancelled' };

/** What the machine asks of its driver. Each task, timer and `cancel` is answered by one `outcome` event. */
export type Command =
  | {
      readonly kind: 'call';
      readonly task: TaskId;
      readonly path: Path;
      readonly item: string | null;
      readonly action: string;
      readonly argsJson: string;
      readonly timeoutMs?: number;
      readonly atMostOnce: boolean;
      /** Only a worker with this label, and on this host, may take it. */
      readonly label?: string;
      readonly host?: string;
    }
  /** Run the task whose outcome was just given once more. */
  | { readonly kind: 'retry'; readonly task: TaskId; readonly dueAt: number }
  /** End the task, and answer only once its action has stopped. */
  | { readonly kind: 'cancel'; readonly task: TaskId }
  /** Steps without an effect are left over: answer when other runs have had a turn. */
  | { readonly kind: 'yield'; readonly task: TaskId }
  | { readonly kind: 'setTimer'; readonly task: TaskId; readonly dueAt: number }
  | { readonly kind: 'clearTimer'; readonly task: TaskId }
  | { readonly kind: 'finish'; readonly ending: Ending };

/** All that a transition may know of the world. */
export interface World extends Environment {
  /** What `${run}` reads. */
  readonly run: ValueMap;
  idempotencyKey(task: TaskId): string;
  /** Asked between steps. Where and whether a run yields never changes its result. */
  shouldYield(): boolean;
}

export interface Transition {
  readonly commands: Command[];
  /** How often each step without an effect ran. */
  readonly visits: Map<Path, number>;
  /** Failures that the machine itself raised, caught or not. */
  readonly failures: { readonly failure: StepFailure; readonly item: string | null }[];
}
