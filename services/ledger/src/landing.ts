// Where a browser lands after an attempt to sign in, and what it is told there.
import type { Engine } from '@stepwell/engine';
import type { FastifyReply } from 'fastify';
import { pack, refusalCookie } from './cookies.ts';
import { explain } from './problem.ts';

export const FIRST_PAGE = '/console/overview';
const REFUSAL_MS = 60_000;
/** A browser drops a cookie of more than 4,096 bytes. */
const MAX_REFUSAL_LENGTH = 900;

/** Only a page of the console is returned to. */
export function pageOf(asked: unknown): string {
  const isPage = typeof asked === 'string' && /^\/console\/[!-~]{1,2000}$/.test(asked);
  // Dots and backslashes could lead out of the console, as to a link that signs in with another's token.
  return isPage && new URL(asked, 'http://localhost').pathname.startsWith('/console/') ? asked : FIRST_PAGE;
}

export function carryRefusal(engine: Engine, reply: FastifyReply, error: unknown, lead = ''): void {
  const message = lead + explain(engine, error).message;
  const brief = message.length > MAX_REFUSAL_LENGTH ? `${message.slice(0, MAX_REFUSAL_LENGTH)}…` : message;
  refusalCookie(engine.publicUrl).set(reply, pack(brief), REFUSAL_MS);
}
