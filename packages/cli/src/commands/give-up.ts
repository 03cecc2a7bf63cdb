import { formatCount } from '@stepwell/expressions';
import type { Settings } from '@stepwell/workspace';
import { visitRun } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import { offerFork, offerReplay, tryPlan } from '../run/replay-hints.ts';

interface GiveUpOptions {
  readonly item: readonly string[];
  readonly fanOut?: string;
  readonly reason?: string;
}

export function giveUp(
  settings: Settings,
  id: string,
  { item: items, fanOut, reason }: GiveUpOptions,
): Promise<Ending> {
  if (!items) throw new UsageError('Name the item to give up with --item.');
  return visitRun(settings, id, async ({ client }) => {
    const report = await client.call('runs.recoverItems', {
      run: id,
      action: 'dead-letter',
      items,
      fanOut,
      reason: reason ?? 'given up',
    });
    const refused = report.items.filter(({ error }) => error !== null);
    for (const { name, error } of refused) say(`${name}: ${error}.`);
    const { succeeded } = report;
    if (succeeded > 0)
      say(
        `${formatCount(succeeded)} ${succeeded === 1 ? 'item is' : 'items are'} given up, and will be replayed only by name.`,
      );
    if (refused.length > 0) return { code: EXIT.usage, next: [`To list its items: ${commandFor('items', id)}`] };
    const { status, takenOverBy } = await client.call('runs.summary', { run: id });
    if (takenOverBy) return { code: EXIT.completed, next: [offerFork(takenOverBy)] };
    const plan = status === 'failed' ? await tryPlan(client, { run: id }) : undefined;
    return { code: EXIT.completed, next: offerReplay(id, plan, 'To go on without what is given up') };
  });
}
