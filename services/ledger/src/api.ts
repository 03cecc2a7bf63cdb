import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import swagger from '@fastify/swagger';
import { Client, Operations } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import { stringifyExact } from '@stepwell/sdk/json';
import type { Workspace } from '@stepwell/workspace';
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import { z } from 'zod';
import { type Caller, identify, requireRole, SENDER, tokenOf, verifyDelivery } from './auth.ts';
import { releaseBody } from './bodies/budget.ts';
import { addConsole } from './console.ts';
import { readDeliveryBody } from './delivery-body.ts';
import { describeRoute } from './openapi.ts';
import { parseBody, parsePart } from './parse.ts';
import { Answer, type Request, type Route } from './route.ts';
import { CALLER_ROUTES } from './routes/callers.ts';
import { DATA_ROUTES } from './routes/data.ts';
import { DECISION_ROUTES } from './routes/decisions.ts';
import { ENTITY_ROUTES } from './routes/entities.ts';
import { EVENT_ROUTES } from './routes/events.ts';
import { FILE_ROUTES } from './routes/files.ts';
import { INSPECTION_ROUTES } from './routes/inspection.ts';
import { ITEM_ROUTES } from './routes/items.ts';
import { LAYER_ROUTES } from './routes/layers.ts';
import { addMcp } from './routes/mcp.ts';
import { OPERATION_ROUTES } from './routes/operations.ts';
import { QUEUE_ROUTES } from './routes/queues.ts';
import { REPLAY_ROUTES } from './routes/replays.ts';
import { RUN_ROUTES } from './routes/runs.ts';
import { SHARED_DATA_ROUTES } from './routes/shared-data.ts';
import { TEMPLATE_ROUTES } from './routes/templates.ts';
import { TOKEN_ROUTES } from './routes/tokens.ts';
import { TRACKED_ITEM_ROUTES } from './routes/tracked-items.ts';
import { TRACKING_ROUTES } from './routes/tracking.ts';
import { WEBHOOK_ROUTE } from './routes/webhooks.ts';
import { WORKFLOW_ROUTES } from './routes/workflows.ts';
import { name } from './schemas.ts';
import { addSession } from './session.ts';
import { isSigned } from './signatures.ts';

const NO_QUERY = z.strictObject({});

function leaveBodiesUnread(scope: FastifyInstance): FastifyInstance {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', (_request, _body, done) => done(null));
  return scope;
}

const bytesOf = ({ body }: FastifyRequest): Buffer => (body as Buffer | undefined) ?? Buffer.alloc(0);

/** It awaits nothing, so that `given` alone keeps the body in memory. */
function handleWithBody(route: Route, request: FastifyRequest, given: Request): Promise<unknown> {
  // A refusal half way must leave the connection open for its answer.
  if (route.takesBytes) Object.assign(given, { body: request.raw.iterator({ destroyOnReturn: false }) });
  else if (route.isWebhook) Object.assign(given, readDeliveryBody(bytesOf(request), request.headers['content-type']));
  else Object.assign(given, { body: parseBody(route.body, bytesOf(request)) });
  return route.handle(given);
}

/** Adds every route that needs a token. A caller is known, and has the role, before its body is read. */
export async function addApi(
  app: FastifyInstance,
  engine: Engine,
  workspace: Workspace,
  ownToken: string,
): Promise<void> {
  const client = new Client(engine);
  const operations = new Operations(workspace, engine);
  const callers = new WeakMap<FastifyRequest, Caller>();
  const underWay = new Set<AbortController>();
  app.addHook('preClose', async () => {
    for (const request of underWay) request.abort();
  });

  const admit = async (route: Route, request: FastifyRequest): Promise<void> => {
    if (route.isWebhook && isSigned(request.headers)) return;
    const caller = await identify(engine.db, ownToken, tokenOf(request.method, request.headers));
    requireRole(caller.role, route.role);
    callers.set(request, caller);
    request.hasToken = true;
  };

  const answer = async (route: Route, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
    const { headers } = request;
    const params = parsePart('path', route.params, request.params);
    const holder = callers.get(request);
    const signed = holder
      ? undefined
      : await verifyDelivery(client, (params as { name: string }).name, headers, bytesOf(request));
    const caller = holder ?? SENDER;
    const idempotencyKey = parsePart('Idempotency-Key', name.optional(), headers['idempotency-key']) as
      | string
      | undefined;
    const leaving = new AbortController();
    underWay.add(leaving);
    reply.raw.once('close', () => {
      underWay.delete(leaving);
      leaving.abort();
    });
    const given = {
      ...{ client, engine, operations, workspace, headers, params, idempotencyKey, signed },
      query: parsePart(
        'query',
        route.query ?? (route.url.startsWith('/api/v1/') ? NO_QUERY : undefined),
        request.query,
      ),
      body: undefined as unknown,
      role: caller.role,
      asker: { actor: caller.name, id: idempotencyKey ?? randomUUID() },
      signal: leaving.signal,
      releaseBody(): void {
        given.body = undefined;
        releaseBody(request);
      },
    };
    const result = await handleWithBody(route, request, given);
    const { status, body, headers: more } = result instanceof Answer ? result : new Answer(200, stringifyExact(result));
    const isWhole = typeof body === 'string' || Buffer.isBuffer(body);
    // A connection that was kept alive would hold up a service that is stopping.
    if (leaving.signal.aborted || !isWhole) reply.header('connection', 'close');
    return reply
      .code(status)
      .type('application/json')
      .headers(more)
      .send(isWhole ? body : Readable.from(body));
  };

  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Stepwell', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  const description: Route = {
    method: 'GET',
    url: '/api/v1/openapi.json',
    summary: 'Describe this API',
    role: 'read',
    answers: { 200: z.looseObject({}) },
    handle: async () => app.swagger(),
  };

  for (const route of [
    ...WORKFLOW_ROUTES,
    ...LAYER_ROUTES,
    ...TEMPLATE_ROUTES,
    ...RUN_ROUTES,
    ...INSPECTION_ROUTES,
    ...ITEM_ROUTES,
    ...DECISION_ROUTES,
    ...REPLAY_ROUTES,
    ...ENTITY_ROUTES,
    ...SHARED_DATA_ROUTES,
    ...EVENT_ROUTES,
    ...FILE_ROUTES,
    ...QUEUE_ROUTES,
    ...TRACKING_ROUTES,
    ...TRACKED_ITEM_ROUTES,
    ...OPERATION_ROUTES,
    ...TOKEN_ROUTES,
    ...DATA_ROUTES,
    WEBHOOK_ROUTE,
    ...CALLER_ROUTES,
    description,
  ]) {
    const { method, url, takesBytes } = route;
    const options: RouteOptions = {
      method,
      url,
      config: { takesBytes, swaggerTransform: (given) => ({ url: given.url, schema: describeRoute(route) }) },
      onRequest: (request) => admit(route, request),
      handler: (request, reply) => answer(route, request, reply),
    };
    if (!takesBytes) app.route(options);
    else await app.register(async (scope) => void leaveBodiesUnread(scope).route(options));
  }

  addMcp(app, engine, workspace, ownToken);
  addSession(app, engine, ownToken);
  await addConsole(app);
}
