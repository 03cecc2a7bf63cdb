// What a run stores about its past, so that an onward pass can go through its steps again without repeating an effect.
import type { Path } from '@stepwell/language';
import type { StepFailure } from '../failure.ts';
import type { ItemState, Place, TaskId, Unseen } from '../protocol.ts';
import type { Assigned } from '../state/branch.ts';

/** What the expressions of one step took from the clock and from randomness. */
export interface Drawn {
  now?: number;
  random?: number[];
}

/** What an attempt's input and output do not say about it. Most attempts have none of this. */
export interface Facts {
  /** The task whose idempotency key it had. That of a `workflow.run` step also names its child. */
  readonly key?: TaskId;
  readonly drawn?: Drawn;
  /** A digest of its arguments under a neutral key and neutral draws, where they depend on either. */
  readonly identity?: string;
  /** Where the loops around it were. */
  readonly round?: string;
  readonly place?: Place;
  readonly isPermanent?: boolean;
  readonly isInDoubt?: boolean;
  /** It was cut off by the timeout of this step. */
  readonly expired?: Path;
  /** Its child completed with failed items. */
  readonly leaves?: readonly Unseen[];
  /** Its part of a batch's result could not be taken. The whole is its output or, with `carrier`, in HIDDEN.untaken. */
  readonly untaken?: { readonly position: number; readonly carrier?: number };
  /** A replay made this call for itself: to ask an approver again, or to wait for a child whose output it does not use. */
  readonly purpose?: 'ask' | 'aside';
}

/** What a replay changed in a branch at the step where that had stopped. */
export interface Resumed extends Pick<Facts, 'key' | 'drawn' | 'round' | 'place'> {
  readonly rewind?: Path;
  /** The forks that the rewind left, and that started anew. */
  readonly forks?: readonly number[];
  readonly correctionJson?: string;
  /** The entries of its `assign` that had taken effect. */
  readonly assigned?: Assigned;
}

/** The digests of a loop's elements, and the names of its rounds where those do not follow from them. */
export interface Elements extends Pick<Facts, 'round'> {
  readonly elements: readonly string[];
  readonly names?: readonly string[];
}

/**
 * Something that shaped a branch and is no attempt. `refused` is a lock that was not had. A branch that is `resumedAfter` had
 * come to the end of the steps inside that one.
 */
export type Note = { readonly item: number | null; readonly path: Path } & (
  | { readonly kind: 'drawn'; readonly facts: Pick<Facts, 'drawn' | 'round'> }
  | { readonly kind: 'elements'; readonly facts: Elements }
  | { readonly kind: 'refused'; readonly facts: Pick<Facts, 'round'> & { readonly failure: StepFailure } }
  | { readonly kind: 'resumed' | 'resumedAfter'; readonly facts: Resumed }
);

export type NoteOf<Kind extends Note['kind']> = Note & { readonly kind: Kind } & { readonly entry: number };

/** The last attempt at a call. */
export interface PastCall {
  readonly entry: number;
  readonly item: number | null;
  readonly path: Path;
  readonly status: 'completed' | 'failed' | 'cancelled';
  /** Of its arguments. Null where they may hold a masked input. */
  readonly digest: string | null;
  readonly facts: Facts;
}

export function joinDigest(round: string, element: string): string {
  return `${round}:${element}`;
}

export function splitDigest(digest: PastItem['digest'] | undefined): { round: string; element: string } {
  const [round = '', element = ''] = digest?.split(':') ?? [];
  return { round, element };
}

/** A branch of a fork, as the ledger has it. */
export interface PastItem {
  readonly id: number;
  readonly fork: number;
  readonly parent: number | null;
  readonly path: Path;
  readonly within: string | null;
  readonly key: string;
  /** `ROUND:ELEMENT`, where either digest may be empty. */
  readonly digest: string | null;
  readonly state: ItemState;
  readonly stage: string;
  readonly attempts: number;
  readonly isGivenUp: boolean;
  readonly hasBegun: boolean;
  readonly failure?: StepFailure;
  /** Of one that was given up. */
  readonly parkedJson?: string;
}
