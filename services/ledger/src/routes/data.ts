import { Data } from '@stepwell/app';
import { PRUNED_KINDS } from '@stepwell/engine';
import { z } from 'zod';
import { type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const counts = z.object(
  Object.fromEntries(Object.entries(PRUNED_KINDS).map(([kind, meaning]) => [kind, z.int().describe(meaning)])),
);

export const DATA_ROUTES: readonly Route[] = [
  route({
    method: 'POST',
    url: '/api/v1/prune',
    summary: 'Count what ended long ago, and with "confirm" delete it. Repeat the request while "hasMore"',
    role: 'admin',
    body: z.strictObject({
      olderThan: z.string().max(100).describe('A duration, such as 30d'),
      workflow: schema.name.optional(),
      confirm: z.boolean().optional(),
    }),
    answers: { 200: z.object({ before: z.iso.datetime(), counts, hasMore: z.boolean() }) },
    handle: ({ engine, workspace, body }) => new Data(engine, workspace.settings.dataDir).prune(body),
  }),
];
