import type { Folder } from '@stepwell/language';
import { readFolders, type Settings, Workspace } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';

export async function switchWorkflow(
  settings: Settings,
  name: string | undefined,
  { none = false, json = false }: { none?: boolean; json?: boolean },
): Promise<number> {
  if (none && name !== undefined) throw new UsageError('Give a name or --none, not both.');
  if (none || name !== undefined) {
    const { active } = await visit(settings, ({ client }) => client.call('folders.switch', { name }));
    if (json) await print(`${JSON.stringify({ active })}\n`);
    else say(active === null ? 'No workflow is active.' : `${active} is the active workflow.`);
    return EXIT.completed;
  }

  const { active, data: folders } = hasDatabase(settings)
    ? await visit(settings, ({ client }) => client.call('folders.list', {}))
    : { active: null, data: readFolders(new Workspace(settings)) ?? [] };
  const rows = folders.map((folder) => toRow(folder, active));
  if (rows.length === 0 && !json) say('There is no folder under workflows/.');
  const heading = ['Workflow', 'State', 'Scripts', 'Has', 'Summary'];
  await print(json ? `${JSON.stringify({ active, folders })}\n` : headedTable(heading, rows));
  return EXIT.completed;
}

function toRow(folder: Folder, active: string | null): string[] {
  const { name, enabled, scriptCount, summary = '' } = folder;
  const parts = {
    triggers: folder.hasEvents,
    pools: folder.hasWorkers,
    tools: folder.hasTools,
    views: folder.hasViews,
  };
  const has = Object.entries(parts).flatMap(([part, isThere]) => (isThere ? part : []));
  const state = enabled ? (name === active ? 'active' : 'inactive') : 'disabled';
  return [name, state, String(scriptCount), has.join(', '), summary.replace(/\p{Cc}+/gu, ' ')];
}
