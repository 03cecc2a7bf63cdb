import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { EvictingShare } from './evicting-share.ts';
import { MeteredBody } from './metered-body.ts';
import { QueueingShare } from './queueing-share.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set by a route that has accepted the caller's token, before the body is read. */
    hasToken: boolean;
  }
}

const bodies = new WeakMap<FastifyRequest, MeteredBody>();

/** Drops a request's body, and lets others have its room. */
export function releaseBody(request: FastifyRequest): void {
  request.body = undefined;
  bodies.get(request)?.release();
}

/**
 * Bounds the bytes of all bodies together. Callers with and without a token have half each, and small bodies have a quarter
 * of each half to themselves, so no class of requests can crowd out another.
 */
export function limitBodies(app: FastifyInstance, requestBytes: number, bodyLimit: number): void {
  const [small, large] = [requestBytes / 8, (requestBytes * 3) / 8];
  const known = { small: new QueueingShare(small), large: new QueueingShare(large) };
  const unknown = { small: new EvictingShare(small), large: new EvictingShare(large) };
  app.decorateRequest('hasToken', false);
  app.addHook('preParsing', (request, _reply, payload, done) => {
    if (request.method === 'GET') return done(null, payload);
    const body = new MeteredBody(request.raw, request.hasToken ? known : unknown, bodyLimit);
    bodies.set(request, body);
    done(null, body);
  });
  // A handler keeps the body even if its caller has left, so the answer frees the room, and not the connection's end.
  app.addHook('onSend', (request, _reply, payload, done) => {
    if (payload instanceof Readable) payload.once('close', () => releaseBody(request));
    else releaseBody(request);
    done(null, payload);
  });
}
