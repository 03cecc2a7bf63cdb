import { BULK_OUTCOMES, type BulkEntryView, type BulkView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { type Settings, Workspace } from '@stepwell/workspace';
import { ask, tellAndFollow } from '../bulk/begin.ts';
import { describeReport, followBulk } from '../bulk/follow.ts';
import { type BulkOptions, readPace } from '../bulk/options.ts';
import { collect, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { Absent } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { readChoice } from '../options.ts';
import { commandFor } from '../output/command-line.ts';
import { type ListOptions, printArray, readLimit, tellExtent } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime, oneLine } from '../output/words.ts';

interface BackfillOptions extends BulkOptions {
  readonly since: string;
  readonly until?: string;
  readonly again?: boolean;
}

export async function backfill(settings: Settings, workflow: string, options: BackfillOptions): Promise<Ending> {
  const [workspace, { since, until, again }] = [new Workspace(settings), options];
  const input = { workflow, since, until, again, ...readPace(options) };
  return tellAndFollow(
    workspace,
    'backfill',
    await ask(workspace, (client, call) => client.call('bulks.backfill', input, call)),
    options,
  );
}

function checkDatabase(settings: Settings, id: string): void {
  if (!hasDatabase(settings)) throw new Absent(`There is no bulk action "${id}".`);
}

export async function bulk(
  settings: Settings,
  id: string | undefined,
  options: ListOptions & { outcome?: string },
): Promise<number> {
  const most = readLimit(options);
  if (id === undefined) {
    const all = hasDatabase(settings)
      ? await visit(settings, ({ client }) => collect(rowsOf(client, 'bulks.list', {}, most)))
      : [];
    await (options.json ? printArray(all) : printBulks(all, options));
    return EXIT.completed;
  }
  checkDatabase(settings, id);
  const outcome = readChoice('--outcome', options.outcome, [...BULK_OUTCOMES, 'pending']);
  await visit(settings, async ({ client }) => {
    say(describeReport(await client.call('bulks.report', { bulk: id })));
    const entries = rowsOf(client, 'bulks.entries', { bulk: id, outcome }, most);
    await (options.json ? printArray(entries) : printEntries(await collect(entries), options));
  });
  return EXIT.completed;
}

async function printBulks(all: readonly BulkView[], options: ListOptions): Promise<void> {
  const cells = all.map(({ id, status, reached, total, by, createdAt, workflows }) =>
    [
      id,
      status,
      `${formatCount(reached)} of ${formatCount(total)}`,
      by,
      localTime(createdAt),
      workflows.join(', '),
    ].map(oneLine),
  );
  await print(headedTable(['Bulk action', 'Status', 'Reached', 'By', 'Asked', 'Workflows'], cells));
  tellExtent(all, 'bulk actions', options);
}

async function printEntries(entries: readonly BulkEntryView[], options: ListOptions): Promise<void> {
  const hasTicks = entries.some(({ tick }) => tick);
  const cells = entries.map(({ tick, run, outcome, status, message }) =>
    [...(hasTicks ? [tick] : []), run, outcome, status, message].map((cell) => oneLine(cell ?? '')),
  );
  await print(headedTable([...(hasTicks ? ['Tick'] : []), 'Run', 'Outcome', 'Status now', 'Note'], cells));
  tellExtent(entries, 'entries', options);
}

export function follow(settings: Settings, id: string, options: BulkOptions): Promise<Ending> {
  checkDatabase(settings, id);
  return followBulk(new Workspace(settings), id, options);
}

export function stop(settings: Settings, id: string): Promise<Ending> {
  checkDatabase(settings, id);
  return visit(settings, async ({ client }) => {
    const { underWay } = await client.call('bulks.stop', { bulk: id });
    say(describeReport(await client.call('bulks.report', { bulk: id })));
    const cancel = `The runs under way go on. To cancel them too: ${commandFor('cancel', [], '--bulk', id, '--yes')}`;
    return { code: EXIT.completed, next: underWay.length > 0 ? [cancel] : [] };
  });
}
