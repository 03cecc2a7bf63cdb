import type { z } from 'zod';
import type { ErrorCode } from './errors.ts';
import type * as views from './views/index.ts';
import type { Role } from './vocabulary.ts';

/** One thing that a caller can ask of Stepwell. A caller gives the fields of `params`, `query` and `body` as one object. */
export interface Operation {
  readonly summary: string;
  /** The weakest role that may call it. */
  readonly role: Role;
  /**
   * How a caller who is limited to some workflows is held to them: by the workflow of the `run` or the `workflow` that the
   * input names, by the `handler` itself, or not at all where it is `harmless`. Without this, such a caller is refused.
   */
  readonly scope?: 'run' | 'workflow' | 'handler' | 'harmless';
  /** Without one, only a command that opens the database can call it. */
  readonly route?: `${'GET' | 'POST' | 'DELETE'} /${string}`;
  /** A webhook's signature may stand for a token. */
  readonly acceptsSignature?: true;
  /** It could act twice if it were repeated, so the SDK does not send it again when its answer is lost. */
  readonly isSentOnce?: true;
  readonly params?: z.ZodObject;
  readonly query?: z.ZodObject;
  /**
   * A body without fields of its own is the input `payload`: any JSON value, bytes that are read whole, or a stream of
   * bytes with no limit on its time.
   */
  readonly body?: z.ZodObject | 'json' | 'bytes' | 'stream';
  /** A function, so that the schemas of answers are loaded only to describe the API. */
  readonly output: ((view: typeof views) => z.ZodType) | 'bytes' | 'events';
  /** The HTTP statuses of a success, if not just 200. The first is the usual one. */
  readonly statuses?: readonly [number, ...number[]];
  readonly errors?: readonly ErrorCode[];
}

export type Group = Readonly<Record<string, Operation>>;
