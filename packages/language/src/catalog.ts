import type { Limits, Value } from '@stepwell/expressions';
import type { JsonSchema } from './keys/shapes.ts';
import type { Program } from './program.ts';

/** What the compiler needs to know of an action. */
export interface Signature {
  /** Absent where the action takes any arguments. */
  readonly parameters?: ReadonlyMap<string, Parameter>;
  /** The action leaves its worker and waits in Postgres, so the machine keeps its timeout. */
  readonly waits?: boolean;
  /** It works with the worker's disk, as a shell step does. */
  readonly usesHost?: true;
  /** A call that fails permanently, and is not in doubt, has had no effect at all. */
  readonly isAtomic?: true;
  /** The workspace lacks it, and it is only taken to be on the workers. */
  readonly isAssumed?: true;
}

export interface Parameter {
  readonly required: boolean;
  /** It is required of a call that lacks this other argument. */
  readonly requiredWithout?: string;
  /** For editors, like its schema. */
  readonly description: string;
  toSchema(): JsonSchema;
  /** Says what is wrong with a value, if anything is. */
  check(value: Value): string | undefined;
  /** Says what is unwise about a value that is written in the file. */
  warn?(value: Value): string | undefined;
  /** Set where the value must be written out, with no expression in it. It says what to do instead. */
  readonly constantHint?: string;
}

export interface Catalog {
  readonly names: readonly string[];
  find(name: string): Signature | undefined;
  /** Present where calls of children are checked. */
  readonly children?: Children;
}

export interface Children {
  /** By name. One whose file has faults has no Program. */
  readonly programs: ReadonlyMap<string, Program | undefined>;
  readonly limits: Limits;
}
