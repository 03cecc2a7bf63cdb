import type { IncomingHttpHeaders } from 'node:http';
import type { Asker, Client, Operations } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import type { TokenRole } from '@stepwell/store';
import type { Workspace } from '@stepwell/workspace';
import type { z } from 'zod';
import type { Signed } from './auth.ts';

export interface Request<Params = unknown, Query = unknown, Body = unknown> {
  readonly client: Client;
  readonly engine: Engine;
  readonly operations: Operations;
  readonly workspace: Workspace;
  readonly params: Params;
  readonly query: Query;
  readonly body: Body;
  /** A webhook's body was a form, whose fields are all text. */
  readonly isForm?: boolean;
  readonly headers: IncomingHttpHeaders;
  readonly role: TokenRole;
  /** Where a signature stands for the token. */
  readonly signed?: Signed;
  /** The token's name, and the request's `Idempotency-Key` or a new id. */
  readonly asker: Asker;
  readonly idempotencyKey: string | undefined;
  /** Aborted when the caller has left, or the service is stopping. */
  readonly signal: AbortSignal;
  /** Drops `body` before a long wait, so that other requests can have its memory. */
  releaseBody(): void;
}

/** An answer that is more than a value to send as JSON with status 200. Text is sent as it is. */
export class Answer {
  constructor(
    readonly status: number,
    readonly body: string | Buffer | AsyncIterable<string | Buffer>,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {}
}

/** One route. Its schemas both check requests and make the OpenAPI document. */
export interface Route<Params = unknown, Query = unknown, Body = unknown> {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly url: string;
  readonly summary: string;
  /** The weakest role that may call it. */
  readonly role: TokenRole;
  /** A webhook's signature may stand for a token. */
  readonly isWebhook?: true;
  /** Its `body` is the request's bytes as they arrive, with no limit on their size or time. */
  readonly takesBytes?: true;
  readonly params?: z.ZodType<Params>;
  readonly query?: z.ZodType<Query>;
  readonly body?: z.ZodType<Body>;
  readonly answers: Readonly<Record<number, z.ZodType>>;
  handle(request: Request<Params, Query, Body>): Promise<unknown>;
}

export function route<Params, Query, Body>(definition: Route<Params, Query, Body>): Route {
  return definition;
}

/** A page whose rows are JSON already. */
export function encodedPage(rows: readonly string[], next: string | null): Answer {
  return new Answer(200, `{"data":[${rows.join(',')}],"next":${JSON.stringify(next)}}`);
}

/** A page is asked for with one row to spare, which tells whether another follows. */
export function page<Row>(
  rows: readonly Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
): { data: Row[]; next: string | null } {
  const data = rows.slice(0, limit);
  return { data, next: rows.length > limit ? String(cursorOf(data.at(-1) as Row)) : null };
}
