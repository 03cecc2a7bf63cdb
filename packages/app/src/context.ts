import type { Answer, Name, Parsed } from '@stepwell/contract';
import type { Engine, Scope } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';
import type { Asker, Caller } from './access/callers.ts';

/** The database, and the workspace of the process that answers from it. */
export interface Installation {
  readonly engine: Engine;
  readonly workspace: Workspace;
}

/** What a handler knows of a request beside its input. */
export interface Context extends Installation {
  readonly caller: Caller;
  /** The workflows for which the caller has the operation's role. */
  readonly scope: Scope;
  /** The caller's name, and the request's `Idempotency-Key` or else a new id. */
  readonly asker: Asker;
  readonly idempotencyKey: string | undefined;
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Aborted when the caller has left, or the process is stopping. */
  readonly signal: AbortSignal;
  /** A handler changes these where its answer has another status than the usual one, or has headers. */
  readonly reply: { status: number; headers: Record<string, string> };
  /** Gives the memory of the request's body to other requests, before a long wait. */
  releaseBody(): void;
}

export type Bytes = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

/** An answer's JSON in pieces, for one that is too large to hold whole. */
export class JsonStream {
  constructor(readonly pieces: AsyncIterable<string>) {}
}

export type Handler<N extends Name> = (input: Parsed<N>, context: Context) => Promise<Answer<N, Bytes> | JsonStream>;

/** The handlers of some operations. `dispatch.ts` does not compile until each operation has one. */
export type Handlers = { readonly [N in Name]?: Handler<N> };
