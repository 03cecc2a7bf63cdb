import fs from 'node:fs';
import path from 'node:path';
import { PRUNED_KINDS, type PruneCounts } from '@stepwell/engine';
import type { Transferred } from '@stepwell/store';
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

const KINDS = Object.keys(PRUNED_KINDS) as (keyof PruneCounts)[];

function needDatabase(settings: Settings): void {
  if (!hasDatabase(settings)) throw new UsageError(`There is no database in ${settings.dataDir}.`);
}

export async function prune(settings: Settings, options: PruneOptions): Promise<number> {
  const { olderThan, workflow, yes: confirm = false } = options;
  needDatabase(settings);
  const { before, counts } = await visit(settings, async ({ client }) => {
    const total = await client.data.prune({ olderThan, workflow, confirm });
    for (let last = total; last.hasMore; ) {
      last = await client.data.prune({ olderThan, workflow, confirm });
      for (const kind of KINDS) total.counts[kind] += last.counts[kind];
    }
    return total;
  });
  await print(
    options.json
      ? `${JSON.stringify({ before, deleted: confirm, counts }, null, 2)}\n`
      : table(KINDS.map((kind) => [PRUNED_KINDS[kind], String(counts[kind])])),
  );
  const when = `from before ${localTime(before)}`;
  say(confirm ? `These, ${when}, are deleted.` : `Nothing is deleted yet. Add --yes to delete these, ${when}.`);
  return EXIT.completed;
}

const describe = ({ runs, rows }: Transferred): string =>
  `${runs} ${runs === 1 ? 'run' : 'runs'} (${rows} rows in all)`;

export async function exportData(settings: Settings, file: string): Promise<number> {
  needDatabase(settings);
  const moved = await visit(settings, ({ client }) => client.data.export(path.resolve(file))).catch((error) => {
    if (error.name !== 'TransferError' || !fs.existsSync(file)) throw error;
    const { dir, name, ext } = path.parse(file);
    const dated = path.format({ dir, name: `${name}-${new Date().toISOString().replace(/[-:]|\..*/g, '')}`, ext });
    throw withNext(error, 'To keep both', commandFor('export', dated));
  });
  say(`Exported ${describe(moved)} to ${file}.`);
  return EXIT.completed;
}

export async function importData(settings: Settings, file: string): Promise<number> {
  const moved = await visit(settings, ({ client }) => client.data.import(path.resolve(file)));
  say(`Imported ${describe(moved)}. To go on with the unfinished ones: ${commandFor('serve')}`);
  return EXIT.completed;
}
