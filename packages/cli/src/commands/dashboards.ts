// The command is `stepwell operations`.
import { randomUUID } from 'node:crypto';
import { listDashboards, readDashboard } from '@stepwell/app';
import { stringifyExact } from '@stepwell/sdk/json';
import { type Settings, Workspace } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { type Ending, EXIT } from '../exit.ts';
import { dashboardReport, dashboardsTable } from '../output/dashboard.ts';
import { print, say } from '../output/terminal.ts';
import { type FollowOptions, finish } from '../run/finish.ts';

export async function dashboards(
  settings: Settings,
  id: string | undefined,
  { json = false, run }: { json?: boolean; run?: string },
): Promise<number> {
  const offline = hasDatabase(settings) ? undefined : { workspace: new Workspace(settings) };
  if (id !== undefined) {
    const view = await (offline
      ? readDashboard(offline, id, run)
      : visit(settings, ({ client }) => client.call('dashboards.get', { dashboard: id, run })));
    await print(json ? `${stringifyExact(view)}\n` : dashboardReport(view));
    for (const fault of view.faults) say(fault);
    return EXIT.completed;
  }
  const list = await (offline
    ? listDashboards(offline)
    : visit(settings, ({ client }) => client.call('dashboards.list', {})));
  await print(json ? `${stringifyExact(list.data)}\n` : dashboardsTable(list));
  for (const fault of list.faults) say(fault);
  if (!json && list.data.length + list.faults.length === 0)
    say('There are no operations: workflows/workflow-operations.json declares them.');
  return EXIT.completed;
}

export function startDashboard(settings: Settings, dashboard: string, options: FollowOptions): Promise<Ending> {
  const id = randomUUID();
  return finish(new Workspace(settings), id, options, async (client) => {
    await client.call('dashboards.start', { dashboard, id });
    return { headline: `Run ${id} of the operation ${dashboard}` };
  });
}
