import { randomUUID } from 'node:crypto';
import { OperationReader } from '@stepwell/app';
import { stringifyExact } from '@stepwell/sdk/json';
import { type Settings, Workspace } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { type Ending, EXIT } from '../exit.ts';
import { operationReport, operationsTable } from '../output/operation.ts';
import { print, say } from '../output/terminal.ts';
import { type FollowOptions, finish } from '../run/finish.ts';

function read<T>(settings: Settings, use: (reader: Pick<OperationReader, 'list' | 'get'>) => Promise<T>): Promise<T> {
  if (!hasDatabase(settings)) return use(new OperationReader(new Workspace(settings)));
  return visit(settings, ({ client }) => use(client.operations));
}

export async function operations(
  settings: Settings,
  id: string | undefined,
  { json = false, run }: { json?: boolean; run?: string },
): Promise<number> {
  if (id !== undefined) {
    const view = await read(settings, (reader) => reader.get(id, run ?? null));
    await print(json ? `${stringifyExact(view)}\n` : operationReport(view));
    for (const fault of view.faults) say(fault);
    return EXIT.completed;
  }
  const list = await read(settings, (reader) => reader.list());
  await print(json ? `${stringifyExact(list.data)}\n` : operationsTable(list));
  for (const fault of list.faults) say(fault);
  if (!json && list.data.length + list.faults.length === 0)
    say('There are no operations: workflows/workflow-operations.json declares them.');
  return EXIT.completed;
}

export function startOperation(settings: Settings, id: string, options: FollowOptions): Promise<Ending> {
  const runId = randomUUID();
  return finish(new Workspace(settings), runId, options, async (client) => {
    await client.operations.start(id, runId, '{}');
    return { headline: `Run ${runId} of the operation ${id}` };
  });
}
