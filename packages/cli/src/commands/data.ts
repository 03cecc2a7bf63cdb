import fs from 'node:fs';
import path from 'node:path';
import { PRUNED_KINDS } from '@stepwell/engine';
import type { Output } from '@stepwell/sdk/client';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError, withNext } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { table } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime } from '../output/words.ts';

interface PruneOptions {
  readonly olderThan: string;
  readonly workflow?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

function needDatabase(settings: Settings): void {
  if (!hasDatabase(settings)) throw new UsageError(`There is no database in ${settings.dataDir}.`);
}

export async function prune(settings: Settings, options: PruneOptions): Promise<number> {
  const { olderThan, workflow, yes: confirm = false } = options;
  needDatabase(settings);
  const { before, counts } = await visit(settings, async ({ client }) => {
    const prune = () => client.call('data.prune', { olderThan, workflow, confirm });
    let last = await prune();
    const total = { before: last.before, counts: { ...last.counts } };
    while (last.hasMore) {
      last = await prune();
      for (const [kind, count] of Object.entries(last.counts)) total.counts[kind] = (total.counts[kind] ?? 0) + count;
    }
    return total;
  });
  await print(
    options.json
      ? `${JSON.stringify({ before, deleted: confirm, counts }, null, 2)}\n`
      : table(Object.entries(PRUNED_KINDS).map(([kind, meaning]) => [meaning, String(counts[kind])])),
  );
  const when = `from before ${localTime(before)}`;
  say(confirm ? `These, ${when}, are deleted.` : `Nothing is deleted yet. Add --yes to delete these, ${when}.`);
  return EXIT.completed;
}

const describe = ({ runs, rows }: Output<'data.export'>): string =>
  `${runs} ${runs === 1 ? 'run' : 'runs'} (${rows} rows in all)`;

async function transfer(settings: Settings, name: 'data.export' | 'data.import', file: string) {
  if (settings.url)
    throw new UsageError('Export and import need the database itself: unset STEPWELL_URL, and name it instead.');
  return visit(settings, ({ client }) => client.call(name, { file: path.resolve(file) }));
}

export async function exportData(settings: Settings, file: string): Promise<number> {
  needDatabase(settings);
  const moved = await transfer(settings, 'data.export', file).catch((error) => {
    if (error.name !== 'TransferError' || !fs.existsSync(file)) throw error;
    const { dir, name, ext } = path.parse(file);
    const dated = path.format({ dir, name: `${name}-${new Date().toISOString().replace(/[-:]|\..*/g, '')}`, ext });
    throw withNext(error, 'To keep both', commandFor('export', dated));
  });
  say(`Exported ${describe(moved)} to ${file}.`);
  return EXIT.completed;
}

export async function importData(settings: Settings, file: string): Promise<number> {
  const moved = await transfer(settings, 'data.import', file);
  say(`Imported ${describe(moved)}. To go on with the unfinished ones: ${commandFor('serve')}`);
  return EXIT.completed;
}
