import type { ItemView, Totals } from '@stepwell/contract';
import { ITEM_STATES } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import type { Settings } from '@stepwell/workspace';
import { collect, rowsOf } from '../connection/calls.ts';
import { visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { type ListOptions, printArray, readLimit, tellExtent } from '../output/listing.ts';
import { section } from '../output/table.ts';
import { paint, print, say } from '../output/terminal.ts';
import { oneLine } from '../output/words.ts';

interface ItemsOptions extends ListOptions {
  readonly state?: string;
  readonly stage?: string;
  readonly format?: string;
}

export function items(settings: Settings, id: string, options: ItemsOptions): Promise<number> {
  const filter = { state: readChoice('--state', options.state, ITEM_STATES), stage: options.stage };
  const isCsv = readChoice('--format', options.format, ['csv']) !== undefined;
  const most = readLimit({ ...options, json: options.json || isCsv });
  return visitRun(settings, id, async ({ client }) => {
    if (isCsv) {
      const { printItemsCsv } = await import('../output/items-csv.ts');
      await printItemsCsv(rowsOf(client, 'runs.itemElements', { ...filter, run: id }, most));
      return EXIT.completed;
    }
    const all = rowsOf(client, 'runs.items', { ...filter, run: id }, most);
    if (options.json) await printArray(all);
    else {
      const rows = await collect(all);
      await print((itemsTable(rows) + totalsTables(await client.call('runs.totals', { run: id }))).slice(1));
      tellExtent(rows, 'items', options);
      for (const { message } of (await client.call('runs.summary', { run: id })).unseen)
        say(message, paint('yellow', '!'));
    }
    return EXIT.completed;
  });
}

function itemsTable(rows: readonly ItemView[]): string {
  const cells = rows.map(({ id, name, stage, state, isGivenUp, attempts, error }) =>
    [name, stage, isGivenUp ? `${state}, given up` : state, String(attempts), `id:${id}`, error?.message ?? ''].map(
      oneLine,
    ),
  );
  return section(['Item', 'Stage', 'State', 'Attempts', 'Id', 'Error'], cells);
}

function totalsTables({ fanOuts, causes, causeCount }: Totals): string {
  const stageRows = fanOuts.flatMap(({ path, stages }) =>
    stages.map(({ stage, reached, left, states }) => {
      const here = Object.entries(states).map(([state, count]) => `${formatCount(count)} ${state}`);
      return [path, stage, formatCount(reached), formatCount(left), here.join(', ')].map(oneLine);
    }),
  );
  const causeRows = causes.map(({ count, fanOut, stage, cause }) =>
    [formatCount(count), fanOuts.length > 1 ? `${stage} (in ${fanOut})` : stage, cause].map(oneLine),
  );
  if (causeCount > causes.length) causeRows.push(['', '', `and ${formatCount(causeCount - causes.length)} more`]);
  return (
    section(['Fan-out', 'Stage', 'Reached', 'Left', 'Now here'], stageRows) +
    section(['Dead', 'Stage', 'Cause'], causeRows)
  );
}
