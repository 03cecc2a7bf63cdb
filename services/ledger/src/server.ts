import type { IncomingMessage } from 'node:http';
import { Problem } from '@stepwell/app';
import { type Engine, type Service, whyUnreachable } from '@stepwell/engine';
import fastify, { type FastifyInstance, type FastifyReply } from 'fastify';
import { limitBodies } from './bodies/budget.ts';
import { explain, sendProblem } from './problem.ts';

const REQUEST_TIMEOUT_MS = 60_000;

declare module 'fastify' {
  interface FastifyContextConfig {
    takesBytes?: boolean;
  }
}

/** Node's own limit is for all routes alike. A file may take any time, as long as it keeps coming. */
function limitTime(request: IncomingMessage, takesBytes = false): void {
  if (!('content-length' in request.headers || 'transfer-encoding' in request.headers)) return;
  let received = 0;
  const timer = setInterval(() => {
    const isMoving = takesBytes && request.socket.bytesRead > received;
    received = request.socket.bytesRead;
    if (!request.complete && !isMoving) request.destroy();
  }, REQUEST_TIMEOUT_MS).unref();
  request.once('close', () => clearInterval(timer));
}

/** A server that answers the health checks, and gives every failure as a problem document. */
export function createServer(engine: Engine, services: readonly Service[]): FastifyInstance {
  const bodyLimit = engine.limits.valueBytes + engine.limits.fileBytes;
  const refuse = (error: unknown, _request: unknown, reply: FastifyReply): void =>
    sendProblem(reply, explain(engine, error));
  const app = fastify({
    bodyLimit,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 4096 },
    frameworkErrors: refuse,
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  limitBodies(app, engine.limits.requestBytes, bodyLimit);
  app.setErrorHandler(refuse);
  app.addHook('onRequest', async ({ is404, method, url, raw, routeOptions }, reply) => {
    limitTime(raw, routeOptions.config.takesBytes);
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    if (is404) throw new Problem('not_found', `There is no route ${method} ${url.split('?')[0]}.`);
  });
  app.get('/healthz', async () => ({ status: 'alive' }));
  app.get('/readyz', async () => {
    // The API alone needs no queue: a run is accepted once it is in the database.
    const reasons = await Promise.all([...services.map((one) => one.whyNotReady()), whyUnreachable(engine, false)]);
    const detail = [...new Set(reasons)].filter(Boolean).join(' ');
    if (detail) throw new Problem('unavailable', detail, { retryAfterSeconds: 1 });
    return { status: 'ready' };
  });
  return app;
}
