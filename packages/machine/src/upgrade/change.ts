import type { ValueMap } from '@stepwell/expressions';
import type { Files } from '../edits/compare.ts';
import type { Command, TaskId } from '../protocol.ts';
import { Refusal } from '../replay/checks.ts';

/** A call as its driver has it. */
export interface OpenCall {
  /** `due` waits for an attempt. `asking` waits for a signal or a person, and `begun` for a time or a child. */
  readonly stage: 'due' | 'running' | 'asking' | 'begun';
  /** Of its arguments. */
  readonly digest: string;
  readonly hasProgress: boolean;
  /** A worker died during one of its attempts. */
  readonly hasCrashed: boolean;
}

/** Moves an unfinished run from `original` to the Program of the transition. */
export interface Upgrade extends Omit<Files, 'program'> {
  readonly calls: ReadonlyMap<TaskId, OpenCall>;
  /** The defaults of the inputs that the file adds. */
  readonly defaults: ValueMap;
}

/** A call as its further attempts are to make it. Without `argsJson`, it keeps its arguments. */
export type RevisedCall = Omit<
  Extract<Command, { kind: 'call' }>,
  'kind' | 'item' | 'entry' | 'keyTask' | 'argsJson' | 'host'
> & { readonly argsJson?: string; readonly keepsHost: boolean; readonly host?: string };

export interface Upgraded {
  readonly calls: RevisedCall[];
  /** What a user would not expect of the new file, a sentence each. */
  readonly notes: Set<string>;
}

/** A refusal that ends with the attempt which is under way. */
export class Busy extends Refusal {}
