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

export type ItemState = 'pending' | 'running' | 'retry_ready' | 'completed' | 'dead' | 'cancelled';

/** What a person has decided for an item that has not ended. */
export interface Verdict {
  readonly state: 'cancelled' | 'dead';
  readonly reason: string;
}

/** A branch that the ledger keeps, and that a replay has chosen. */
export interface ParkedItem {
  readonly fork: number;
  readonly path: Path;
  readonly isDead: boolean;
  readonly parkedJson: string;
}

export interface Replay {
  readonly items: readonly ParkedItem[];
  /** For each fork, the dead branches that were not chosen. */
  readonly stillDead: ReadonlyMap<number, { readonly count: number; readonly first: string }>;
  /** Only the chosen items are asked for, and not the rest of the run for its own sake. */
  readonly isFiltered: boolean;
  readonly rewind?: string;
  readonly isInPlace: boolean;
  /** Defaults of inputs, for those that a corrected file has added. */
  readonly defaults: ValueMap;
}

export type Event =
  /** `variables` and `from` start a run in the middle, where another one was. */
  | { readonly kind: 'start'; readonly inputs: ValueMap; readonly variables?: ValueMap; readonly from?: Path }
  /** A task has begun, or ceased, to wait for a person or a signal. */
  | { readonly kind: 'waiting'; readonly task: TaskId; readonly isWaiting: boolean }
  | { readonly kind: 'judge'; readonly items: readonly number[]; readonly verdict: Verdict }
  /** The one event that may follow `finish`. */
  | ({ readonly kind: 'replay' } & Replay)
  | { readonly kind: 'outcome'; readonly task: TaskId; readonly outcome: Outcome; readonly place?: Place }
  | { readonly kind: 'cancel' };

export type Ending =
  | { readonly status: 'completed'; readonly outputJson: string }
  | { readonly status: 'failed'; readonly failure: Failure & Partial<StepFailure> }
  | { readonly status: 'cancelled' };

/** With an interval of 0 it takes no turn, and only shares the key's pauses. */
export interface Throttle {
  readonly key: string;
  readonly intervalMs: number;
}

interface Waiter {
  readonly task: TaskId;
  readonly path: Path;
  readonly item: string | null;
}

/** What the machine asks of its driver. Each task, timer and `cancel` is answered by one `outcome` event. */
export type Command =
  | {
      readonly kind: 'call';
      readonly task: TaskId;
      readonly path: Path;
      readonly item: string | null;
      readonly entry: number | null;
      /** The task whose idempotency key this one has. */
      readonly keyTask: TaskId;
      readonly action: string;
      readonly argsJson: string;
      readonly timeoutMs?: number;
      readonly atMostOnce: boolean;
      /** Only a worker with this label, and on this host, may take it. */
      readonly label?: string;
      readonly host?: string;
      readonly throttle?: Throttle;
    }
  /** Answer when it is this task's turn under the throttle. */
  | ({ readonly kind: 'throttle'; readonly throttle: Throttle } & Waiter)
  /** Answer once the lock is held, or with a failure at `dueAt`. `holding` are the locks that wait for this one. */
  | ({
      readonly kind: 'lock';
      readonly key: string;
      readonly limit: number;
      readonly dueAt?: number;
      readonly holding: readonly TaskId[];
    } & Waiter)
  /** Give up the lock that this task has or waits for. */
  | { readonly kind: 'unlock'; readonly task: TaskId }
  /** Run the task whose outcome was just given once more. */
  | { readonly kind: 'retry'; readonly task: TaskId; readonly dueAt: number; readonly host?: string }
  /** End the task, and answer only once its action has stopped. */
  | { readonly kind: 'cancel'; readonly task: TaskId }
  /** Steps without an effect are left over: answer when other runs have had a turn. */
  | { readonly kind: 'yield'; readonly task: TaskId }
  | { readonly kind: 'setTimer'; readonly task: TaskId; readonly dueAt: number }
  | { readonly kind: 'clearTimer'; readonly task: TaskId }
  /** Enter a fork's branches from one position up to another in the ledger. Only a fan-out's are items. */
  | {
      readonly kind: 'listItems';
      readonly fork: number;
      readonly path: Path;
      readonly parent: number | null;
      readonly within: string | null;
      readonly isItem: boolean;
      readonly stage: string;
      readonly from: number;
      readonly to: number;
      readonly keys?: readonly string[];
    }
  /** Give a state to those of a fork's branches, from this number on, that have another. */
  | {
      readonly kind: 'moveItems';
      readonly fork: number;
      readonly from: number;
      readonly was: ItemState;
      readonly state: ItemState;
    }
  /** The run has reached a top-level step for the first time, and these variables have changed since the last. */
  | { readonly kind: 'keepVariables'; readonly path: Path; readonly variablesJson: string }
  | ({ readonly kind: 'item' } & ItemChange)
  | { readonly kind: 'finish'; readonly ending: Ending };

/** All that a transition may know of the world. */
export interface World extends Environment {
  /** What `${run}` reads. */
  run(): ValueMap;
  idempotencyKey(task: TaskId): string;
  /** Asked between steps. Where and whether a run yields never changes its result. */
  shouldYield(): boolean;
}

/** What is left out stays as it was. */
export interface ItemChange {
  readonly id: number;
  readonly state: ItemState;
  readonly stage?: string;
  readonly trail?: readonly string[];
  readonly attempts?: number;
  readonly failure?: StepFailure;
  readonly parkedJson?: string | null;
}

export interface Transition {
  readonly commands: Command[];
  /** How often each step without an effect ran. */
  readonly visits: Map<Path, number>;
  /** How the steps of a graph ended, but for those whose attempts or failures say so. They have no visits. */
  readonly endings: { readonly path: Path; readonly status: 'completed' | 'failed' | 'cancelled' | 'skipped' }[];
  /** What an expression passed over, though it may be a mistake. */
  readonly notes: { readonly path: Path; readonly item: string | null; readonly message: string }[];
  /** Failures that the machine itself raised, caught or not. */
  readonly failures: { readonly failure: StepFailure; readonly item: string | null; readonly entry: number | null }[];
}
