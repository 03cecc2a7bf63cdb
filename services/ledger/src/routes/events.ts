import { postEvent } from '@stepwell/app';
import { encode } from '@stepwell/expressions';
import { z } from 'zod';
import { Problem } from '../problem.ts';
import { Answer, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';

const receipt = z.object({ id: z.string(), name: z.string() });

export const EVENT_ROUTES: readonly Route[] = [
  route({
    method: 'POST',
    url: '/api/v1/events',
    summary: 'Post an event, which starts the workflows that have a trigger for its name',
    role: 'run',
    body: z.strictObject({ name: schema.name, data: schema.anyJson.optional() }),
    answers: { 201: receipt, 200: receipt.describe('An earlier request posted it') },
    async handle({ engine, asker, body: { name, data = null } }) {
      const { id } = asker;
      const outcome = await postEvent(engine, asker, name, encode(data));
      if (outcome !== 'conflict') return new Answer(outcome === 'new' ? 201 : 200, JSON.stringify({ id, name }));
      throw new Problem(409, 'idempotency_conflict', 'The Idempotency-Key is that of an event with other content.');
    },
  }),
];
