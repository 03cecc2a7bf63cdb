import type { Engine } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearerOf, type Caller, identify } from '../auth.ts';
import type { McpEndpoint } from '../mcp/http.ts';

/** The SDK is loaded at the first request. The console's cookie does not count here, so no page can call a tool. */
export function addMcp(app: FastifyInstance, engine: Engine, workspace: Workspace, ownToken: string): void {
  const callers = new WeakMap<FastifyRequest, Caller>();
  let endpoint: Promise<McpEndpoint> | undefined;
  app.addHook('preClose', async () => (await endpoint)?.close());
  app.route({
    method: ['GET', 'POST', 'DELETE'],
    url: '/mcp',
    schema: { hide: true },
    async onRequest(request) {
      callers.set(request, await identify(engine.db, ownToken, bearerOf(request.headers)));
      request.hasToken = true;
    },
    async handler(request, reply) {
      endpoint ??= import('../mcp/http.ts').then((http) => new http.McpEndpoint(engine, workspace));
      return (await endpoint).answer(callers.get(request) as Caller, request, reply);
    },
  });
}
