// What a state holds about its run as a whole.
import type { Path } from '@stepwell/language';
import type { Ending, TaskId, Unseen } from '../protocol.ts';

/** The run goes through its steps again from a top-level one, and the journal answers the calls that it has made before. */
export interface Pass {
  readonly number: number;
  /** Changes with each replay, which changes the journal. */
  version: number;
  readonly from: Path;
  /** The last entry of the history, and the number of ledger rows, when it began. */
  readonly until: number;
  readonly entries: number;
  /** The steps that read mended data. */
  readonly affected: readonly Path[];
  /** The steps that it can make run more or less often. */
  readonly steered: readonly Path[];
  /** The loops and fan-outs that count through it, whose rounds do not say what they are about. */
  readonly counters: readonly Path[];
  /** The fan-outs whose lists it can change. */
  readonly relisted: readonly Path[];
  /** The child calls whose caught failure may have led to an effect after their `try`. */
  readonly undone: readonly Path[];
  /** It was asked to carry mended items through later effects, which holds until it has come to them all. */
  readonly isOnward?: boolean;
  /** It begins at a fan-out over rows, whose finished items it need not go through. */
  readonly isSealed?: true;
}

export interface Header {
  /** The digest of the schema that has given the pending output its defaults. */
  conformedTo?: string;
  /** Numbers tasks, branches and turns alike. */
  counter: number;
  steps: number;
  /** The length of the longest rows that the run has gone over. */
  mostRows?: number;
  /** By fan-out, the most rows and bytes of rows that it has had. */
  rowsOver?: Readonly<Record<Path, readonly [length: number, size: number]>>;
  /** Numbers the branches of forks in the ledger. */
  entries: number;
  /** The run's timeout: ticking, or standing still. */
  clock?: { readonly task: TaskId; readonly dueAt: number } | { readonly leftMs: number };
  yieldTask?: TaskId;
  /** The tasks at which a replay has paused: the run's own, or calls of children that are paused. */
  pausedBy?: TaskId[];
  /** The timer that ends a cancelled run's wait for a `finally` in which a replay has paused. It waits only once. */
  pauseTimer?: TaskId | 'over';
  /** The doubts that the replay has been told to pass over. */
  waived?: readonly string[];
  /** Of a child that another element has taken over: the last entry from before, up to which no approval stands. */
  replacedAt?: number;
  /** The run's own variables that have changed since it last reached a new top-level step. */
  changed: string[];
  /** The run has gone past a failure, or its parent had when it began, so an onward pass may change what follows. */
  mayChange?: true;
  /** Its parent may give it other inputs, so it keeps its state when it completes. */
  isKept?: true;
  /** Of a child: a call has failed or was cut off, and may have had its effect. Any failure of the run then is in doubt. */
  isInDoubt?: true;
  pass?: Pass;
  /** The steps at which replays have corrected or rewound a branch. A pass does the same there, so a file must keep them. */
  pinned?: Path[];
  /** What replays have mended without carrying it on. */
  unseen?: Unseen[];
  /** The steps whose handlers set variables for failures that such replays have mended. */
  altered?: readonly Path[];
  /** The steps that corrected files have added or changed since the last pass, and the finished calls that they lack. */
  revised?: { readonly changed: readonly Path[]; readonly removed: readonly Path[] };
  /** The steps with finished calls whose arguments an upgrade has changed. */
  reworded?: readonly Path[];
  /** The calls that an upgrade has added in place of finished ones of the same action. The journal has those under their old names. */
  renamed?: readonly Path[];
  ending?: Exclude<Ending, { status: 'completed' }> | { readonly status: 'completed' };
}
