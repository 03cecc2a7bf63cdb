import fs from 'node:fs';
import { formatCount } from '@stepwell/expressions';
import type { RunView } from '@stepwell/ledger';
import { isYaml } from '@stepwell/workspace';
import type { RunClient } from '../connection/client.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { paint, say } from '../output/terminal.ts';
import { describeError, elapsed, STATUS_STYLES } from '../output/words.ts';

/** Says how a run ended, and gives the exit code and the commands that follow from that. */
export async function tellEnding(client: RunClient, run: RunView): Promise<Ending> {
  const { workflow, status, startedAt, finishedAt, error } = run;
  const next = await nextAfter(client, run);
  const isCompleted = status === 'completed';
  const how = status === 'cancelled' || status === 'rejected' ? `was ${status}` : status;
  const took = startedAt ? ` ${isCompleted ? 'in' : 'after'} ${elapsed(startedAt, finishedAt)}` : '';
  say(
    `${workflow} ${how}${took}${error ? `: ${describeError(error)}` : ''}`,
    paint(STATUS_STYLES[status], isCompleted ? '✓' : '✗'),
  );
  return { code: isCompleted ? EXIT.completed : status === 'rejected' ? EXIT.rejected : EXIT.failed, next };
}

async function nextAfter(client: RunClient, { id, status }: RunView): Promise<string[]> {
  if (status === 'cancelled' || status === 'rejected') return [`To see the run: ${commandFor('show', id)}`];
  const dead = (await client.totals(id)).fanOuts.reduce((sum, { states }) => sum + (states.dead ?? 0), 0);
  const items = `To list its ${formatCount(dead)} dead ${dead === 1 ? 'item' : 'items'}`;
  const look =
    dead > 0
      ? `${items}: ${commandFor('items', id, '--state', 'dead')}`
      : `To see its steps: ${commandFor('show', id)}`;
  const replay = `To run again only what failed: ${commandFor('replay', id)}`;
  if (status === 'completed') return dead > 0 ? [look, replay] : [];

  // A run keeps the definition that it started with, which surprises whoever has just corrected the file.
  const { file } = await client.details(id);
  const corrected = `To go on with a corrected file: ${commandFor('replay', id, '--with', file)}`;
  return isYaml(file) && fs.existsSync(file) ? [look, corrected, replay] : [look, replay];
}
