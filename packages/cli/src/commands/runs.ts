import type { RunView } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import { type FilterOptions, readFilter } from '../bulk/options.ts';
import { collect, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { type ListOptions, printArray, readLimit, tellExtent } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { paint, print } from '../output/terminal.ts';
import { describeAttributes, elapsed, localTime, oneLine, STATUS_STYLES } from '../output/words.ts';

export async function runs(settings: Settings, options: FilterOptions & ListOptions): Promise<number> {
  const filter = readFilter({ ...options, workflow: options.workflow || undefined }) ?? {};
  const most = readLimit(options);
  if (!hasDatabase(settings)) await (options.json ? printArray([]) : printTable([], options));
  else {
    await visit(settings, async ({ client }) => {
      const all = rowsOf(client, 'runs.list', filter, most);
      await (options.json
        ? printArray(all, ({ id }) => client.json('runs.get', { run: id }))
        : printTable(await collect(all), options));
    });
  }
  return EXIT.completed;
}

async function printTable(rows: readonly RunView[], options: ListOptions): Promise<void> {
  const cells = rows.map(
    ({ id, workflow, status, createdAt, startedAt, finishedAt, parent, takenOverBy, unseen, isLate, attributes }) => [
      id,
      workflow,
      paint(STATUS_STYLES[status], status, process.stdout),
      localTime(createdAt),
      finishedAt ? elapsed(startedAt, finishedAt) : '',
      [
        isLate && 'late',
        oneLine(describeAttributes(attributes)),
        parent && `child of ${parent}`,
        takenOverBy && `taken over by ${takenOverBy}`,
        unseen.length > 0 && 'mended items not carried on',
      ]
        .filter(Boolean)
        .join('; '),
    ],
  );
  await print(
    headedTable(
      ['Run', 'Workflow', 'Status', 'Submitted', 'Took', cells.some((row) => row.at(-1)) ? 'Note' : ''],
      cells,
    ),
  );
  tellExtent(rows, 'runs', options);
}
