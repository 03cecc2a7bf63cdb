import { formatCount } from '@stepwell/expressions';
import type { ItemView, Totals } from '@stepwell/ledger';
import { ITEM_STATES } from '@stepwell/store';
import type { Settings } from '@stepwell/workspace';
import { pages } from '../connection/pages.ts';
import { visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { readChoice, readLimit } from '../options.ts';
import { section } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { oneLine } from '../output/words.ts';

const TABLE_ROWS = 50;

export interface ItemsOptions {
  readonly state?: string;
  readonly stage?: string;
  readonly limit?: string;
  readonly json?: boolean;
}

export function items(settings: Settings, id: string, { stage, json, ...options }: ItemsOptions): Promise<number> {
  const state = readChoice('--state', options.state, ITEM_STATES);
  const most = readLimit(options.limit) ?? (json ? Number.POSITIVE_INFINITY : TABLE_ROWS);
  return visitRun(settings, id, async ({ client }) => {
    const rows: ItemView[] = [];
    let count = 0;
    const read = (last: ItemView | undefined, limit: number): Promise<ItemView[]> =>
      client.items(id, { state, stage }, last?.id ?? null, limit);
    for await (const page of pages(read, most)) {
      if (json) await print(page.map((item, at) => `${count + at === 0 ? '[' : ','}${JSON.stringify(item)}`).join(''));
      else rows.push(...page);
      count += page.length;
    }
    if (json) return print(count === 0 ? '[]\n' : ']\n').then(() => EXIT.completed);

    await print((itemsTable(rows) + totalsTables(await client.totals(id))).slice(1));
    if (count === 0) say('There are no items to list.');
    if (options.limit === undefined && count === most)
      say(`These are the first ${most} items, and the totals of all; --limit lists more.`);
    return EXIT.completed;
  });
}

function itemsTable(rows: readonly ItemView[]): string {
  const cells = rows.map(({ key, within, stage, state, attempts, error }) =>
    [within === null ? key : `${key} (in ${within})`, stage, state, String(attempts), error?.message ?? ''].map(
      oneLine,
    ),
  );
  return section(['Item', 'Stage', 'State', 'Attempts', 'Error'], cells);
}

function totalsTables({ fanOuts, causes }: Totals): string {
  const stageRows = fanOuts.flatMap(({ path, stages }) =>
    stages.map(({ stage, reached, left, states }) => {
      const here = Object.entries(states).map(([state, count]) => `${formatCount(count)} ${state}`);
      return [path, stage, formatCount(reached), formatCount(left), here.join(', ')].map(oneLine);
    }),
  );
  const causeRows = causes.map(({ count, stage, cause }) => [formatCount(count), stage, cause].map(oneLine));
  return (
    section(['Fan-out', 'Stage', 'Reached', 'Left', 'Now here'], stageRows) +
    section(['Dead', 'Stage', 'Cause'], causeRows)
  );
}
