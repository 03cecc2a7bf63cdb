// The tools for an incident. Each is one operation, whose declaration gives it its arguments and its role.
import { type Name, OPERATIONS, type Operation } from '@stepwell/contract';
import type { Input } from '@stepwell/sdk/client';
import { z } from 'zod';
import { type Tool, tool } from './tool.ts';

const limit = z.int().min(1).max(200).default(20);

/** No tool takes the text of a workflow. */
const LEFT_OUT = ['source', 'file'];

function toolOf(name: string, operation: Name, more = ''): Tool {
  const { summary, role, params, query, body }: Operation = OPERATIONS[operation];
  const fields = Object.entries({ ...params?.shape, ...query?.shape, ...(typeof body === 'object' && body.shape) });
  const shape = fields.flatMap(([field, schema]) =>
    LEFT_OUT.includes(field) ? [] : [[field, field === 'limit' ? limit : schema]],
  );
  return tool({
    name: `stepwell_${name}`,
    description: `${summary}.${more && ` ${more}`}`,
    role,
    schema: z.strictObject(Object.fromEntries(shape)),
    call: ({ use }, input) => use(async (client) => ({ text: await client.json(operation, input as Input<Name>) })),
  });
}

const COUNT_FIRST =
  'Call it with "keep" and without "confirm" first, and tell the user the count. Then confirm with its "counted".';

export const OPERATING: readonly Tool[] = [
  toolOf('variables', 'runs.variables'),
  toolOf('list_pauses', 'pauses.list'),
  toolOf('list_builds', 'builds.list'),
  toolOf('list_versions', 'versions.list'),
  toolOf('list_bulks', 'bulks.list'),
  toolOf('bulk_report', 'bulks.report'),
  toolOf('bulk_entries', 'bulks.entries'),
  toolOf('audit', 'audit.list'),
  toolOf('cancel', 'runs.cancel'),
  toolOf('pause', 'workflows.pause'),
  toolOf('unpause', 'workflows.unpause'),
  toolOf('replay_all', 'bulks.replay', COUNT_FIRST),
  toolOf('cancel_all', 'bulks.cancel', COUNT_FIRST),
  toolOf('upgrade', 'runs.upgrade'),
  toolOf('upgrade_all', 'bulks.upgrade', COUNT_FIRST),
  toolOf('backfill', 'bulks.backfill', COUNT_FIRST),
  toolOf('stop_bulk', 'bulks.stop'),
];
