import type { Path } from '@stepwell/language';
import type { StepFailure } from '../failure.ts';
import type { Drawn, Facts } from '../journal/records.ts';
import type { Chore, Place, TaskId, Verdict } from '../protocol.ts';
import type { Batches, Carried } from './batches.ts';
import type { LoopRows, Reading } from './reading.ts';

export type BranchId = number;

/** How a step, or a list of steps, was left. */
export type Completion =
  | { readonly kind: 'normal' | 'break' | 'continue' | 'return' | 'interrupted' }
  | { readonly kind: 'jump'; readonly path: Path }
  | { readonly kind: 'failure'; readonly failure: StepFailure };

/** What a branch does next. */
export type Cursor =
  /** Start the step, its guard first. */
  | { readonly kind: 'enter'; readonly path: Path }
  | { readonly kind: 'execute'; readonly path: Path }
  /** Hand a completion to the innermost frame. */
  | { readonly kind: 'leave'; readonly completion: Completion }
  | {
      readonly kind: 'await';
      readonly path: Path;
      readonly task: TaskId;
      attempt: number;
      /** An earlier attempt may have had its effect, whatever becomes of this one. */
      isInDoubt?: true;
      isCancelling?: true;
      /** It waits for a person or a signal. */
      isWaiting?: true;
      /** The task whose idempotency key it has. */
      readonly keyTask: TaskId;
      /** What its last attempt is stored with. */
      facts?: Facts;
      /** No worker has the task: its outcome is that of this entry in the journal. */
      readonly recalls?: number;
      /** No worker has the task: the item is in the batch of this carrier, or with null has left it before it went. */
      carrier?: BranchId | null;
    }
  /** The call's result has arrived, and is kept aside until the branch has its turn. In a mark, it is `keptJson`. */
  | { readonly kind: 'receive'; readonly path: Path; readonly untaken?: Facts['untaken']; readonly keptJson?: string }
  /** A carrier waits for more items, at most until this timer fires. */
  | { readonly kind: 'gather'; readonly task: TaskId }
  /** A carrier waits for its fork to send its batch, or to hand the outcome out. */
  | { readonly kind: 'idle' }
  /** Wait while a worker goes through the rows of the innermost frame, a fan-out. */
  | { readonly kind: 'chore'; readonly task: TaskId; readonly chore: Chore['kind'] }
  /** Get the lock and the throttle's turn of the innermost frame, a guard. */
  | { readonly kind: 'admit'; readonly path: Path }
  /** Wait for one of those. */
  | { readonly kind: 'gate'; readonly path: Path; readonly task: TaskId }
  /** Wait before the innermost frame, a guard, tries its step again. */
  | { readonly kind: 'backOff'; readonly task: TaskId }
  /** Give the next item of the innermost frame, a fan-out, its key. */
  | { readonly kind: 'nameItems'; readonly path: Path }
  /** Try the step again at which the task `pause` has paused a replay. */
  | { readonly kind: 'paused'; readonly path: Path; readonly pause: TaskId }
  /** Start and wait for the branches of the innermost frame, a fork. */
  | { readonly kind: 'join' }
  /** Take the next part of the branch's `replay`. */
  | { readonly kind: 'resume' }
  /** End the run as it ended before. */
  | { readonly kind: 'conclude' };

export type Awaiting = Extract<Cursor, { kind: 'await' }>;

export type Receiving = Extract<Cursor, { kind: 'receive' }>;

interface FrameBase {
  readonly path: Path;
  timer?: TaskId;
  /** The timer has fired: what is inside the frame is being unwound. */
  isExpired?: true;
  /** The timer has fired while the item only waited for a slot after its batch. It starts again once the item goes on. */
  isOverdue?: true;
}

export interface ForkFrame extends FrameBase {
  readonly kind: 'fork';
  /** Its first branch's number in the ledger. The others follow, unless an onward pass has changed its list. */
  readonly id: number;
  total: number;
  listed: number;
  limit: number;
  /** It keeps its branches' results. */
  readonly isCollecting?: boolean;
  started: number;
  running: number;
  failed: number;
  firstFailure?: string;
  /** Dead items that a person has given up. They fail the fork no more. */
  givenUp?: number;
  /** Some of its failures are those of items, its own or further in. */
  hasDeadItems?: true;
  /** Where the ended branches ran their shell steps; null once they differ. */
  place?: Place | null;
  /** Set once the fork is stopping: how it is left when its last branch has ended. */
  exit?: Completion;
  /** The branches that a replay chose, and the next of them to start. */
  reopened?: { next: number; readonly count: number };
  /** Branches that never began stay so. */
  isHeldBack?: true;
  /** The run has gone past this fork, and only runs its failed items again. */
  readonly isPast?: true;
  /** An onward pass goes through it again, and its branches have their rows from before. */
  readonly isRedone?: true;
  /** Its branches could not all be told by key or element, so a call of theirs may be in the journal under another. */
  readonly isAdrift?: true;
  /** It stops at a failure and keeps one in this pass, so its cancelled branches stay so. */
  holdsCancelled?: true;
  /** How it is left for its held or refused branches' sake, once the others have ended. */
  heldExit?: Completion;
  plan?: PlanFrame;
  /** It goes over rows, so the ledger keeps its items' results. */
  readonly isOverRows?: true;
  /** Without it, the fork holds its rows as a list. */
  reading?: Reading;
  /** Its `result` has been made from the ledger. */
  isCollected?: true;
  /** How far the items that never began have been cancelled in the ledger or, for a replay, made pending again. */
  cancelled?: number;
  revived?: number;
  batches?: Batches;
}

/** What a fork with a plan keeps beside its variable HIDDEN.plan. Its `started` counts along that variable's `order`. */
export interface PlanFrame {
  /** Of its nodes' ids. */
  readonly digest: string;
  /** How many nodes have become ready. */
  ready: number;
  completed: number;
  /** The first. */
  failure?: StepFailure;
  /** A node has chosen to end the graph. */
  isOver?: true;
}

/** A step that a branch is inside of. */
export type Frame =
  | (FrameBase & { readonly kind: 'block' })
  | (FrameBase & { readonly kind: 'loop'; index: number; readonly rows?: LoopRows })
  | (FrameBase & {
      readonly kind: 'guard';
      attempt: number;
      /** The key under which this attempt has asked for its turn. */
      throttle?: string;
      /** In an onward pass, the first call inside that really runs takes the turn. */
      owesTurn?: true;
      /** An earlier attempt may have had its effect. */
      isInDoubt?: true;
    })
  | (FrameBase & {
      readonly kind: 'try';
      phase: 'body' | 'except' | 'finally';
      /** What goes on after `finally`. */
      pending?: Completion;
    })
  | ForkFrame;

export type FrameOf<Kind extends Frame['kind']> = Extract<Frame, { kind: Kind }>;

/** A lock that a branch holds or waits for. */
export interface Lock {
  /** The step that has it. */
  readonly path: Path;
  readonly key: string;
  /** Of the key as its file writes it. */
  readonly digest: string;
  readonly task: TaskId;
}

/** Where a branch was when it failed or was interrupted: the place that a replay returns to. */
export interface Mark {
  readonly frames: Frame[];
  readonly cursor: Cursor;
  /** How many of the branch's frames the unwinding has left. */
  depth: number;
  failure?: StepFailure;
  isCaught?: true;
  /** The index of the outermost frame whose handler has had an effect since. */
  undoneFrom?: number;
  /** A handler has set variables since, which only a pass can take back. */
  isAltered?: true;
  /** The branch was cancelled before an `except` had dealt with this failure. A pass goes on there, and leaves the failure as it is. */
  isHandling?: true;
  /** A call that was cancelled, and did not fail, keeps its idempotency key. So does any that has a child run. */
  keyTask?: TaskId;
  /** What the arguments of that call drew. */
  drawn?: Drawn;
  /** The call went on inside a child that it had before, and so does its `retry`. */
  isRejoin?: true;
  /** The call may have had its effect before an earlier replay, and has not been made since. */
  readonly isInDoubt?: true;
  assigned?: Assigned;
  readonly locks?: readonly Lock[];
}

/** The entries of an `assign` that had taken effect when a later one failed. */
export interface Assigned {
  readonly count: number;
  readonly digest: string;
}

/** A fork's branch as the ledger has it. */
export interface Entry {
  readonly id: number;
  stage: string;
  /** The stages that it has reached, each once. */
  trail: readonly string[];
  /** Those that have ended, at this stage. */
  attempts: number;
}

/** How an item stays that an onward pass goes through, but was not asked to run. */
export interface Held {
  readonly state: 'dead' | 'cancelled';
  readonly failure?: StepFailure;
  readonly isGivenUp?: true;
  /** Without a path, it had not begun. */
  readonly stopsAt?: { readonly path?: Path; readonly round?: string; readonly key?: TaskId };
}

/** One line of control: the run's own, or one of a fork's. Plain JSON of bounded size; values live in variables. */
export interface Branch {
  readonly id: BranchId;
  readonly origin?: { readonly parent: BranchId; readonly fork: Path; readonly index: number };
  /** The keys of the fan-out items that this branch works for, outermost first, joined by `/`. */
  readonly item?: string;
  readonly entry?: Entry;
  readonly frames: Frame[];
  cursor: Cursor;
  mark?: Mark;
  reusedKey?: TaskId;
  reusedDraws?: Drawn;
  /** The call that a replay is about to make again may have had its effect. */
  isInDoubt?: true;
  assigned?: Assigned;
  /** The fan-outs and children that it had gone past and a replay has yet to take, its old mark, and where it goes on after them. */
  replay?: { readonly past: number[]; readonly mark?: Mark; readonly resume?: Mark };
  /** It goes on at a step that failed, whose beginning the history counts already. */
  isRevisiting?: true;
  verdict?: Verdict;
  held?: Held;
  /** An onward pass has started no effect for it, so its row in the ledger stays as it is. */
  isQuiet?: true;
  /** Its last call was answered from the journal, so it has no back-off to wait for. */
  isRecalling?: true;
  /** It has the row of an item with another element, so none of that item's calls is its own by place. */
  isReplaced?: true;
  /** Outermost first. */
  locks?: readonly Lock[];
  /** Its place in the queue of branches that can go on. */
  turn?: number;
  /** Where its last shell step ran, or that of the branch that it comes from. */
  place?: Place;
  readonly batch?: Carried;
  /** A batch waits to see whether this item comes to it. */
  isWitness?: true;
  /** The whole branch is being unwound. */
  stop?: 'cancel' | 'runTimeout' | 'stepLimit';
}

export const ROOT: BranchId = 0;

export function currentPath({
  cursor,
  frames,
  origin,
}: Pick<Branch, 'cursor' | 'frames'> & { readonly origin?: { readonly fork: Path } }): Path | undefined {
  return 'path' in cursor ? cursor.path : (frames.at(-1)?.path ?? origin?.fork);
}

const ownerOf = (frame: Frame): number | Path => (frame.kind === 'fork' ? frame.id : frame.path);

/** Variables that the machine keeps for itself. No expression can spell these names. */
export const HIDDEN = {
  received: '#received',
  lastResult: '#last',
  output: '#output',
  heldOutput: (depth: number) => `#output${depth}`,
  items: (frame: Frame) => `#items ${ownerOf(frame)}`,
  keys: (frame: Frame) => `#keys ${ownerOf(frame)}`,
  results: (frame: Frame) => `#results ${ownerOf(frame)}`,
  plan: (frame: Frame) => `#plan ${ownerOf(frame)}`,
  ids: (frame: Frame) => `#ids ${ownerOf(frame)}`,
  /** The ids of a fork's old rows whose elements or keys it no longer has. */
  loose: (frame: Frame) => `#loose ${ownerOf(frame)}`,
  /** The names of a loop's rounds, where its elements have changed. */
  rounds: (frame: Frame) => `#rounds ${ownerOf(frame)}`,
  /** By its target, how often the branch has taken each jump back. */
  laps: '#laps',
  /** What `--set` gives the branch, once the approvals that it lists have been given again. */
  correction: '#correction',
  /** The arguments of an item's part in a batch, as JSON. */
  part: '#part',
  /** A carrier's items, by their tasks. */
  members: '#members',
  // These belong to the run's own branch.
  /** The result and the list of a batch, where `take` has failed for many of its items. */
  untaken: (carrier: BranchId | '') => `#batch ${carrier}`,
  /** By the key of an item's part in a batch that was cut off: the batch's key, the item's position and the batch's size. By the batch's key, its draws. */
  cutOff: '#cut off',
  /** What a top-level fan-out over rows has left for a sealed pass. */
  finished: (path: Path) => `#finished ${path}`,
  /** The ids of the items that the last replay chose, for a pass that has yet to reach them. */
  chosen: '#chosen',
  /** By key, what the last replay asks of each child. */
  orders: '#orders',
  usedEntries: '#used entries',
  usedForks: '#used forks',
  /** Of a fork by its number, or of a child by the negative of its key. */
  past: (fork: number | '') => `#past ${fork}`,
  reopened: (fork: number | '') => `#reopened ${fork}`,
  reached: (path: Path) => `#reached ${path}`,
  verdict: (entry: number) => `#verdict ${entry}`,
} as const;
