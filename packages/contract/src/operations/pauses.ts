import { z } from 'zod';
import { name, reason, text } from '../fields.ts';
import type { Group } from '../operation.ts';

const steering = { role: 'run', scope: 'workflow', params: z.object({ workflow: name }) } as const;
const schedule = z.boolean().optional();

export const PAUSES = {
  'workflows.pause': {
    ...steering,
    summary: "Stop a workflow's runs before their next effect, and let new ones wait. Gives its pauses",
    route: 'POST /api/v1/workflows/:workflow/pause',
    body: z.strictObject({ reason, schedule: schedule.describe('Pause only the ticks of its schedules') }),
    output: (view) => view.list(view.pause),
    errors: ['workflow_not_found'],
  },
  'workflows.unpause': {
    ...steering,
    summary: "End a workflow's pauses, and give those that have ended",
    route: 'POST /api/v1/workflows/:workflow/unpause',
    body: z.strictObject({
      schedule: schedule.describe('End only the pause of its schedules'),
      seen: z
        .array(z.object({ by: text, reason: text, at: text }))
        .max(2)
        .optional()
        .describe('The pauses as they were listed. It is refused if it would end another'),
    }),
    output: (view) => view.list(view.pause),
    errors: ['workflow_not_found', 'refused'],
  },
  'pauses.list': {
    summary: 'List the pauses that are in force, oldest first',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/pauses',
    output: (view) => view.page(view.pause),
  },
} satisfies Group;
