import type { ActionResult, LogLevel } from '@stepwell/actions';
import type { Ending, Failure, Outcome } from '@stepwell/machine';
import type { Claim, ClaimedTask, Db, OpenRun, OpenTask, TaskKey } from '@stepwell/store';
import type { Definition } from '../definitions.ts';
import type { Draft, Ended } from '../replay/draft.ts';
import type { Order } from '../replay/order.ts';
import type { ActiveRun } from './active-run.ts';
import type { SlotOffer } from './succession.ts';

export interface LogLine {
  readonly at: Date;
  readonly level: LogLevel;
  readonly message: string;
}

/** How an attempt ended on its worker. */
export type Report =
  | Exclude<ActionResult, { kind: 'result' }>
  /** `json` is that of its value or its fallback, where the worker has it at hand. */
  | (Exclude<Outcome, { kind: 'cancelled' }> & { readonly json?: string })
  /** The worker lacks the action, which another may have. */
  | { readonly kind: 'declined' }
  /** It has not begun: its throttle does not allow it yet, or it is a successor that goes back. */
  | { readonly kind: 'early' }
  /** It has no outcome: its worker died (a crash), or gave it up. */
  | { readonly kind: 'lost'; readonly isCrash: boolean };

export interface Reported extends Claim {
  readonly kind: 'report';
  /** Without one, the attempt goes on and only its lines are stored. */
  readonly report?: Report;
  readonly lines?: readonly LogLine[];
  /** The task as its worker claimed it. */
  readonly claimed?: ClaimedTask;
  /** The step has stored progress, which its result ends. */
  readonly hasProgress?: boolean;
  readonly offer?: SlotOffer;
}

/** Something that happened to a run. Giving one twice, or late, changes nothing. */
export type Input =
  | Reported
  | (TaskKey & { readonly kind: 'due' | 'granted'; readonly root: string })
  /** A task that can never be done fails, if it is still in this state. */
  | (TaskKey & {
      readonly kind: 'fail';
      readonly root: string;
      readonly state: 'ready' | 'waiting';
      readonly failure: Failure;
    })
  /** A person's decision. What `apply` throws undoes the checkpoint, so it comes in a batch of its own. */
  | {
      readonly kind: 'decision';
      readonly run: string;
      readonly root: string;
      apply(context: DecisionContext): Promise<void>;
    };

/** A run, under its family's lock. */
export interface DecisionContext {
  readonly db: Db;
  readonly now: Date;
  readonly row: OpenRun;
  /** Absent where it has ended. */
  readonly active: ActiveRun | undefined;
  lockTasks(keys: readonly TaskKey[]): Promise<OpenTask[]>;
  allowLongWork(): Promise<void>;
  follow(followUp: FollowUp): void;
  /** Makes an ended run of the family unfinished again. */
  replay(run: Ended, draft: Draft, order: Order): Promise<void>;
  /** Gives an unfinished run another definition, after which `active` is of no use. Gives notes for the user. */
  upgrade(run: ActiveRun, definition: Definition): Promise<string[]>;
}

/** What one input leads to, within the same checkpoint. */
export type FollowUp =
  | (TaskKey & { readonly kind: 'cancelTask' | 'unpause' | 'countPauses' })
  | (TaskKey & { readonly kind: 'childWaits'; readonly isWaiting: boolean })
  | (TaskKey & { readonly kind: 'childPaused'; readonly isPaused: boolean })
  | (TaskKey & { readonly kind: 'stopClock'; readonly dueAt: number })
  | { readonly kind: 'waive'; readonly run: string; readonly at: string }
  | (TaskKey & {
      readonly kind: 'childEnded';
      readonly ending: Ending;
      readonly child: { id: string; workflow: string };
    })
  | { readonly kind: 'cancel'; readonly run: string };
