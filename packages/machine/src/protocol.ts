import type { Environment, RowsHandle, Value, ValueMap } from '@stepwell/expressions';
import type { Path } from '@stepwell/language';
import type { Failure, StepFailure } from './failure.ts';
import type { Journal } from './journal/journal.ts';
import type { Facts, Note } from './journal/records.ts';
import type { Replay } from './replay/replay.ts';
import type { Upgrade, Upgraded } from './upgrade/change.ts';

/** Numbers a run's tasks and timers. The task that starts the run is 0. */
export type TaskId = number;

/** Items of a fork, or children of a call, that were mended while these steps kept what they had made of the failures. */
export interface Unseen {
  readonly step: Path;
  items: number;
  readers: readonly Path[];
  /** The child run that these steps are in. */
  readonly run?: string;
}

/** Why a replay could repeat an effect if it went on. */
export interface Doubt {
  /** Names the place for all runs of a family: a workflow with one of its steps, or a step with the workflow that it calls. */
  readonly at: string;
  readonly message: string;
}

/** An approval to ask for again. */
export interface Ask {
  readonly path: Path;
  readonly argsJson: string;
}

/** How one attempt at a task ended. A timer that fires gives a null result. */
export type Outcome =
  /** `leaves` is there for a child that completed and still has something to replay. */
  | { readonly kind: 'result'; readonly value: Value; readonly leaves?: readonly Unseen[] }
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

export type Event =
  | {
      readonly kind: 'start';
      readonly inputs: ValueMap;
      /** These start a run in the middle, where another one was, once the approvals before there are given again. */
      readonly variables?: ValueMap;
      readonly from?: Path;
      readonly asks?: readonly Ask[];
      /** Its parent has gone past a failure. */
      readonly mayChange?: boolean;
    }
  /** A task has begun, or ceased, to wait for a person or a signal. */
  | { readonly kind: 'waiting'; readonly task: TaskId; readonly isWaiting: boolean }
  /** An attempt at a call has ended without an outcome, and the task gets another. */
  | { readonly kind: 'cutOff'; readonly task: TaskId }
  | { readonly kind: 'judge'; readonly items: readonly number[]; readonly verdict: Verdict }
  /** A task has begun, or ceased, to pause a replay. */
  | { readonly kind: 'paused'; readonly task: TaskId; readonly isPaused: boolean }
  /** The run's clock has counted this much time that its workflow was paused. */
  | { readonly kind: 'credit'; readonly ms: number }
  | { readonly kind: 'waive'; readonly at: Doubt['at'] }
  /** The one event that may follow `finish`. */
  | ({ readonly kind: 'replay' } & Replay)
  | ({ readonly kind: 'upgrade' } & Upgrade)
  | {
      readonly kind: 'outcome';
      readonly task: TaskId;
      readonly outcome: Outcome;
      readonly place?: Place;
    }
  | { readonly kind: 'cancel' };

export type Ending =
  | { readonly status: 'completed'; readonly outputJson: string; readonly leaves?: readonly Unseen[] }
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

/** Work on rows, which takes I/O and time that a checkpoint does not have. Plain JSON. */
export type Chore =
  /** Has the row at this offset ready for `World.readRow`. */
  | { readonly kind: 'window'; readonly rows: RowsHandle; readonly offset: number }
  /** Gives `[rows, keys]` for the fan-out at `path`, both without the duplicates that it skips. */
  | { readonly kind: 'keys'; readonly rows: RowsHandle; readonly path: Path; readonly variablesJson: string }
  | { readonly kind: 'list'; readonly rows: RowsHandle }
  /** Gives the results of the items with these ids, or else of `count` from `first` on, as rows. */
  | { readonly kind: 'results'; readonly first: number; readonly count: number; readonly ids?: readonly number[] };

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
  /** Wait for a person to waive the doubt, and then say with `paused` that this task is over. */
  | ({ readonly kind: 'pause'; readonly doubt: Doubt } & Waiter)
  /** Give up the lock that this task has or waits for. */
  | { readonly kind: 'unlock'; readonly task: TaskId }
  /** Run the task whose outcome was just given once more. */
  | { readonly kind: 'retry'; readonly task: TaskId; readonly dueAt: number; readonly host?: string }
  /** End the task, and answer only once its action has stopped. */
  | { readonly kind: 'cancel'; readonly task: TaskId }
  /** Steps without an effect are left over: answer when other runs have had a turn. */
  | { readonly kind: 'yield'; readonly task: TaskId; readonly chore?: Chore }
  /** Answer with what the chore gives. `clearTimer` withdraws it. */
  | ({ readonly kind: 'chore'; readonly chore: Chore } & Waiter)
  /** `gathersAt` is the step whose batch waits for this timer. */
  | {
      readonly kind: 'setTimer';
      readonly task: TaskId;
      readonly dueAt: number;
      readonly isTimeout?: true;
      readonly gathersAt?: Path;
    }
  /** `dueAt` is there where the run's clock stops. Answer with `credit` if the timer had been put off beyond it. */
  | { readonly kind: 'clearTimer'; readonly task: TaskId; readonly dueAt?: number }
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
      readonly digests?: readonly string[];
      /** Default: pending. */
      readonly state?: 'cancelled';
      /** Their numbers, where some have rows already. Those that are null need no change. */
      readonly ids?: readonly (number | null)[];
    }
  /** Give a state to those of a fork's branches, from one number on and below another, that have another. */
  | {
      readonly kind: 'moveItems';
      readonly fork: number;
      readonly from: number;
      readonly to?: number;
      readonly was: ItemState;
      readonly state: ItemState;
    }
  /** The run has reached a top-level step for the first time, and these variables have changed since the last. */
  | { readonly kind: 'keepVariables'; readonly path: Path; readonly variablesJson: string }
  | ({ readonly kind: 'item' } & ItemChange)
  /** An item stays as it is, but for where a replay would take it up. */
  | { readonly kind: 'repark'; readonly id: number; readonly parkedJson: string }
  /** `isApplied` is for a note of what has happened already, which the pass under way must not do again. */
  | { readonly kind: 'note'; readonly note: Note; readonly isApplied: boolean }
  /** A branch goes on from its last attempt at these steps, so its failures from there on leave the journal. */
  | { readonly kind: 'replayAttempts'; readonly item: number | null; readonly paths: readonly Path[] }
  /** An attempt's child goes on, and its next outcome takes this one's place. */
  | { readonly kind: 'replaceAttempt'; readonly entry: number }
  | { readonly kind: 'moveAttempt'; readonly entry: number; readonly item: number | null }
  | { readonly kind: 'finish'; readonly ending: Ending };

/** All that a transition may know of the world. */
export interface World extends Environment {
  /** What `${run}` reads. */
  run(): ValueMap;
  idempotencyKey(task: TaskId): string;
  readonly isChild?: boolean;
  /** Needed while the state has a `pass`. Without it, or without an outcome from it, the run yields. */
  readonly journal?: Journal;
  /** The JSON of the row that begins at this offset, and where the next one does, if it is at hand. If not, the run yields. */
  readRow(rows: RowsHandle, offset: number): { readonly json: string; readonly next: number } | undefined;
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
  /** It is dead only because items inside it are, so it has no cause of its own. */
  readonly isDeadInside?: boolean;
  readonly isGivenUp?: boolean;
  readonly parkedJson?: string | null;
  readonly resultJson?: string;
}

/** An item's part in a batch, as an attempt of its own. */
export interface BatchedAttempt {
  readonly path: Path;
  readonly item: string | null;
  readonly entry: number | null;
  readonly attempt: number;
  readonly argsJson: string;
  readonly outcome: Outcome;
  readonly facts: Facts | undefined;
}

export interface Transition {
  /** In the history, they come before whatever their items went on to do. */
  readonly batchedAttempts: BatchedAttempt[];
  readonly commands: Command[];
  /** How often each step without an effect ran. */
  readonly visits: Map<Path, number>;
  /** How the steps of a graph ended, but for those whose attempts or failures say so. They have no visits. */
  readonly endings: { readonly path: Path; readonly status: 'completed' | 'failed' | 'cancelled' | 'skipped' }[];
  /** What an expression passed over, though it may be a mistake. */
  readonly notes: { readonly path: Path; readonly item: string | null; readonly message: string }[];
  /** What to store with the attempt whose outcome was given. */
  facts?: Facts;
  /** That attempt was at a batch, whose halves are tried in its place. */
  isSplit?: true;
  upgraded?: Upgraded;
  /** Failures that the machine itself raised, caught or not. */
  readonly failures: { readonly failure: StepFailure; readonly item: string | null; readonly entry: number | null }[];
}
