import { AUDIT_ACTIONS } from '@stepwell/contract';
import type { Row } from '@stepwell/sdk/client';
import { stringifyExact } from '@stepwell/sdk/json';
import type { Settings } from '@stepwell/workspace';
import { collect, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { type ListOptions, printArray, readLimit, tellExtent } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { print } from '../output/terminal.ts';
import { localTime, localZone, oneLine } from '../output/words.ts';

type AuditOptions = ListOptions &
  Partial<Record<'actor' | 'action' | 'workflow' | 'subject' | 'since' | 'until', string>>;

export async function audit(settings: Settings, options: AuditOptions): Promise<number> {
  const { actor, workflow, subject, since, until } = options;
  const action = readChoice('--action', options.action, AUDIT_ACTIONS);
  const [filter, most] = [{ actor, action, workflow, subject, since, until, zone: localZone() }, readLimit(options)];
  if (!hasDatabase(settings)) await (options.json ? printArray([]) : printTable([], options));
  else {
    await visit(settings, async ({ client }) => {
      const all = rowsOf(client, 'audit.list', filter, most);
      await (options.json ? printArray(all) : printTable(await collect(all), options));
    });
  }
  return EXIT.completed;
}

async function printTable(entries: readonly Row<'audit.list'>[], options: ListOptions): Promise<void> {
  const cells = entries.map(({ at, actor, action, workflow, subject, details }) =>
    [localTime(at), actor, action, subject, workflow ?? '', stringifyExact(details).replace(/^{}$/, '')].map(oneLine),
  );
  await print(headedTable(['When', 'Who', 'Did', 'To', 'Workflow', 'Details'], cells));
  tellExtent(entries, 'entries', options);
}
