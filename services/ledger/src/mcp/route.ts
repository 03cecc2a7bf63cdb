import { type Caller, type Installation, identify } from '@stepwell/app';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearerOf } from '../auth.ts';
import type { McpEndpoint } from './http.ts';

/** The SDK is loaded at the first request. The console's cookie does not count here, so no page can call a tool. */
export function addMcp(app: FastifyInstance, installation: Installation, ownToken: string): void {
  const callers = new WeakMap<FastifyRequest, Caller>();
  let endpoint: Promise<McpEndpoint> | undefined;
  app.addHook('preClose', async () => (await endpoint)?.close());
  app.route({
    method: ['GET', 'POST', 'DELETE'],
    url: '/mcp',
    async onRequest(request) {
      callers.set(request, await identify(installation.engine.db, ownToken, bearerOf(request.headers)));
      request.hasToken = true;
    },
    async handler(request, reply) {
      endpoint ??= import('./http.ts').then((http) => new http.McpEndpoint(installation));
      return (await endpoint).answer(callers.get(request) as Caller, request, reply);
    },
  });
}
