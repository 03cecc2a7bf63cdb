import type { RunView } from '@stepwell/contract';
import { RUN_STATUSES } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import { collect, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { type ListOptions, printArray, readLimit, tellExtent } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { paint, print } from '../output/terminal.ts';
import { elapsed, localTime, STATUS_STYLES } from '../output/words.ts';

interface RunsOptions extends ListOptions {
  readonly workflow?: string;
  readonly status?: string;
}

export async function runs(settings: Settings, options: RunsOptions): Promise<number> {
  const filter = {
    workflow: options.workflow || undefined,
    status: readChoice('--status', options.status, RUN_STATUSES),
  };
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
  const cells = rows.map(({ id, workflow, status, createdAt, startedAt, finishedAt, parent, takenOverBy, unseen }) => [
    id,
    workflow,
    paint(STATUS_STYLES[status], status, process.stdout),
    localTime(createdAt),
    finishedAt ? elapsed(startedAt, finishedAt) : '',
    [
      parent && `child of ${parent}`,
      takenOverBy && `taken over by ${takenOverBy}`,
      unseen.length > 0 && 'mended items not carried on',
    ]
      .filter(Boolean)
      .join('; '),
  ]);
  await print(
    headedTable(
      ['Run', 'Workflow', 'Status', 'Submitted', 'Took', cells.some((row) => row.at(-1)) ? 'Note' : ''],
      cells,
    ),
  );
  tellExtent(rows, 'runs', options);
}
