import { identify, newToken, requireUnlimited, scopeFor } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import type { FastifyInstance } from 'fastify';
import { bearerOf } from './auth.ts';

/** Serves Prometheus text to an unlimited token of any role. A process without a token of its own admits only stored ones. */
export function addMetrics(
  app: FastifyInstance,
  { db }: Engine,
  scrape: () => Promise<string>,
  ownToken = newToken(),
): void {
  app.get('/metrics', async ({ headers }, reply) => {
    requireUnlimited(scopeFor(await identify(db, ownToken, bearerOf(headers)), 'read'), 'Reading the metrics');
    return reply.type('text/plain; version=0.0.4; charset=utf-8').send(await scrape());
  });
}
