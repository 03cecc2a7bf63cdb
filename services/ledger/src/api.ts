// Serves the contract's operations over HTTP. What each one does, and who may call it, is decided in the app package.
import { Readable } from 'node:stream';
import {
  type Caller,
  dispatch,
  type Incoming,
  type Installation,
  isSigned,
  Problem,
  requireRole,
  SENDER,
} from '@stepwell/app';
import { type Name, OPERATIONS, type Operation } from '@stepwell/contract';
import { ROUTES } from '@stepwell/contract/routes';
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import { callerOf } from './auth.ts';
import { releaseBody } from './bodies/budget.ts';

const READMIT_MS = 2000;

function leaveBodiesUnread(scope: FastifyInstance): FastifyInstance {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', (_request, _body, done) => done(null));
  return scope;
}

function toIncoming(operation: Name, request: FastifyRequest, signal: AbortSignal): Incoming {
  const { params, query, headers, raw } = request;
  // A refusal half way must leave the connection open for its answer.
  const body = ROUTES[operation].body === 'stream' ? raw.iterator({ destroyOnReturn: false }) : request.body;
  return { operation, params, query, headers, body, signal } as Incoming;
}

/** A download does not announce the close, because Node's `fetch` would then take one that is cut off for a whole one. */
function closeIfLeaving({ socket }: FastifyRequest, reply: FastifyReply, leaving: AbortSignal): void {
  reply.raw.once('finish', () => leaving.aborted && socket.destroySoon());
}

export async function addApi(app: FastifyInstance, installation: Installation, ownToken: string): Promise<void> {
  const callers = new WeakMap<FastifyRequest, Caller>();
  const underWay = new Set<AbortController>();
  app.addHook('preClose', async () => {
    for (const request of underWay) request.abort();
  });

  /** Runs before the body is read, so that a caller who will be refused takes no memory. */
  const admit = async ({ role, acceptsSignature }: Operation, request: FastifyRequest): Promise<void> => {
    const isBySignature = acceptsSignature && isSigned(request.headers as Incoming['headers']);
    const caller = isBySignature ? SENDER : await callerOf(installation, ownToken, request);
    requireRole(caller, role);
    callers.set(request, caller);
    request.hasToken = !isBySignature;
  };

  /** A stream can last for weeks, and must not outlast its token or its sign-in. */
  const endWhenRefused = (operation: Operation, request: FastifyRequest, leaving: AbortController): void => {
    if (leaving.signal.aborted) return;
    const readmit = () => admit(operation, request).catch((error) => error instanceof Problem && leaving.abort());
    const timer = setInterval(readmit, READMIT_MS);
    leaving.signal.addEventListener('abort', () => clearInterval(timer));
  };

  const answer = async (name: Name, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
    const leaving = new AbortController();
    let isAnswered = false;
    underWay.add(leaving);
    reply.raw.once('close', () => {
      underWay.delete(leaving);
      // Aborting is slow, and nothing is left to stop once a whole answer has been given.
      if (!isAnswered) leaving.abort();
    });
    const { status, headers, body } = await serve(name, request, leaving.signal);
    isAnswered = typeof body === 'string';
    if (!isAnswered) endWhenRefused(OPERATIONS[name], request, leaving);
    // A connection that was kept alive would hold up a service that is stopping.
    if ('content-disposition' in headers) closeIfLeaving(request, reply, leaving.signal);
    else if (leaving.signal.aborted || typeof body !== 'string') reply.header('connection', 'close');
    return reply
      .code(status)
      .type('application/json')
      .headers(headers)
      .send(typeof body === 'string' ? body : Readable.from(body));
  };

  /** It awaits nothing, so it keeps no reference to a body that the handler has released. */
  const serve = (name: Name, request: FastifyRequest, signal: AbortSignal): ReturnType<typeof dispatch> =>
    dispatch(installation, callers.get(request) as Caller, toIncoming(name, request, signal), () =>
      releaseBody(request),
    );

  for (const name of Object.keys(ROUTES) as Name[]) {
    const { method, url, body } = ROUTES[name];
    if (!url) continue;
    const options: RouteOptions = {
      method,
      url,
      config: { takesBytes: body === 'stream' },
      onRequest: (request) => admit(OPERATIONS[name], request),
      handler: (request, reply) => answer(name, request, reply),
    };
    if (body !== 'stream') app.route(options);
    else await app.register(async (scope) => void leaveBodiesUnread(scope).route(options));
  }
}
