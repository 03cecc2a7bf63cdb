import { randomUUID } from 'node:crypto';
import type { BulkBegun, BulkView } from '@stepwell/contract';
import type { CallOptions, Client } from '@stepwell/sdk/client';
import { stringifyExact } from '@stepwell/sdk/json';
import type { Workspace } from '@stepwell/workspace';
import { visit } from '../connection/visit.ts';
import { type Ending, EXIT } from '../exit.ts';
import { again, commandFor } from '../output/command-line.ts';
import { print, say } from '../output/terminal.ts';
import { counted } from '../output/words.ts';
import { followBulk } from './follow.ts';
import type { BulkOptions } from './options.ts';

export const NOTHING: BulkBegun = { count: 0, sample: [], notes: [], bulk: null };

/** Asks for a bulk action, and gives its answer. */
export const ask = ({ settings }: Workspace, call: (client: Client, options: CallOptions) => Promise<BulkBegun>) =>
  visit(settings, ({ client }) => call(client, { idempotencyKey: randomUUID() }));

/** Says how many there are and, where that was confirmed, follows the bulk action. */
export async function tellAndFollow(
  workspace: Workspace,
  action: BulkView['action'],
  begun: BulkBegun,
  options: BulkOptions,
): Promise<Ending> {
  const { count, sample, notes, bulk } = begun;
  const thing = action === 'backfill' ? 'tick' : 'run';
  for (const note of notes) say(note);
  if (options.json && (!bulk || options.detach)) await print(`${stringifyExact(begun)}\n`);
  if (count === 0) {
    say(`There is no ${thing} to ${action}.`);
    return { code: EXIT.completed, next: [] };
  }
  if (!bulk) {
    say(`This would ${action} ${counted(count, thing)}: ${sample.join(', ')}${count > sample.length ? ', …' : ''}`);
    const confirming = again({ without: ['counted'], adding: ['--yes', '--counted', begun.counted ?? ''] });
    return { code: EXIT.usage, next: [`Nothing has been done. To do it: ${confirming}`] };
  }
  say(`${bulk.id} is to ${action} ${counted(count, thing)}. To stop it: ${commandFor('bulk stop', bulk.id)}`);
  if (!options.detach) return followBulk(workspace, bulk.id, options);
  if (!options.json) await print(`${bulk.id}\n`);
  return { code: EXIT.completed, next: [`To follow it: ${commandFor('bulk follow', bulk.id)}`] };
}
