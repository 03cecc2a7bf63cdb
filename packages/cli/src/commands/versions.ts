import { formatCount } from '@stepwell/expressions';
import { type Settings, Workspace } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { printArray } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime, oneLine } from '../output/words.ts';
import { checkWorkflow } from './replay-selection.ts';

export async function versions(
  settings: Settings,
  { workflow, json }: { workflow?: string; json?: boolean },
): Promise<Ending> {
  const { data = [] } = hasDatabase(settings)
    ? await visit(settings, ({ client }) => client.call('versions.list', { workflow }))
    : {};
  if (data.length === 0) await checkWorkflow(new Workspace(settings), workflow);
  const cells = data.map((one) => [
    ...[oneLine(one.workflow), one.version, one.isCurrent ? 'current' : 'old', one.build ?? ''],
    ...[formatCount(one.unfinished), localTime(one.oldestAt)],
  ]);
  await (json
    ? printArray([...data])
    : print(headedTable(['Workflow', 'Version', 'Is', 'Build', 'Unfinished', 'Oldest run'], cells)));
  if (data.length === 0) say('No run is unfinished.');
  const old = data.find(({ isCurrent }) => !isCurrent);
  const next = old
    ? [
        `To see whether runs can move to the current file: ${commandFor('upgrade', [], '--workflow-version', old.version, '--dry-run')}`,
      ]
    : [];
  return { code: EXIT.completed, next };
}
