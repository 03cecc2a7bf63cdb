import type { Path } from '@stepwell/language';
import type { StepFailure } from '../failure.ts';
import type { Place, TaskId } from '../protocol.ts';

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
  | { readonly kind: 'await'; readonly path: Path; readonly task: TaskId; attempt: number; isCancelling?: true }
  /** The call's result has arrived, and is kept aside until the branch has its turn. */
  | { readonly kind: 'receive'; readonly path: Path }
  /** Wait before the innermost frame, a guard, tries its step again. */
  | { readonly kind: 'backOff'; readonly task: TaskId }
  /** Give the next item of the innermost frame, a fan-out, its key. */
  | { readonly kind: 'nameItems'; readonly path: Path }
  /** Start and wait for the branches of the innermost frame, a fork. */
  | { readonly kind: 'join' };

interface FrameBase {
  readonly path: Path;
  timer?: TaskId;
  /** The timer has fired: what is inside the frame is being unwound. */
  isExpired?: true;
}

export interface ForkFrame extends FrameBase {
  readonly kind: 'fork';
  total: number;
  readonly limit: number;
  started: number;
  running: number;
  failed: number;
  firstFailure?: string;
  /** Set once the fork is stopping: how it is left when its last branch has ended. */
  exit?: Completion;
}

/** A step that a branch is inside of. */
export type Frame =
  | (FrameBase & { readonly kind: 'block' })
  | (FrameBase & { readonly kind: 'loop'; index: number })
  | (FrameBase & { readonly kind: 'guard'; attempt: number })
  | (FrameBase & {
      readonly kind: 'try';
      phase: 'body' | 'except' | 'finally';
      /** What goes on after `finally`. */
      pending?: Completion;
    })
  | ForkFrame;

export type FrameOf<Kind extends Frame['kind']> = Extract<Frame, { kind: Kind }>;

/** One line of control: the run's own, or one of a fork's. Plain JSON of bounded size; values live in variables. */
export interface Branch {
  readonly id: BranchId;
  readonly origin?: { readonly parent: BranchId; readonly fork: Path; readonly index: number };
  /** The keys of the fan-out items that this branch works for, outermost first, joined by `/`. */
  readonly item?: string;
  readonly frames: Frame[];
  cursor: Cursor;
  /** Its place in the queue of branches that can go on. */
  turn?: number;
  /** Where its last shell step ran, or that of the branch that it comes from. */
  place?: Place;
  /** The whole branch is being unwound. */
  stop?: 'cancel' | 'runTimeout' | 'stepLimit';
}

export interface Header {
  /** Numbers tasks, branches and turns alike. */
  counter: number;
  steps: number;
  runTimer?: TaskId;
  yieldTask?: TaskId;
}

export const ROOT: BranchId = 0;

/** Variables that the machine keeps for itself. No expression can spell these names. */
export const HIDDEN = {
  received: '#received',
  lastResult: '#last',
  output: '#output',
  heldOutput: (depth: number) => `#output${depth}`,
  items: (depth: number) => `#items${depth}`,
  keys: (depth: number) => `#keys${depth}`,
  results: (depth: number) => `#results${depth}`,
} as const;
