import fs from 'node:fs';
import type { ReplayPlan, RunView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import { isYaml } from '@stepwell/workspace';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { paint, say } from '../output/terminal.ts';
import { describeError, elapsed, STATUS_STYLES } from '../output/words.ts';
import { offerFork, offerReplay, tryPlan } from './replay-hints.ts';

/** A plan reads every dead item, which a hint is not worth beyond this many. */
const PLANNED_FOR_A_HINT = 5000;

const deadItems = (count: number): string => `${formatCount(count)} dead ${count === 1 ? 'item' : 'items'}`;

/** Says how a run ended, and gives the exit code and the commands that follow from that. */
export async function tellEnding(client: Client, run: RunView, isReplay = false): Promise<Ending> {
  const { id, workflow, status, startedAt, finishedAt, error, unseen } = run;
  const isCompleted = status === 'completed';
  const { inChildren = 0, sinceReplay = 0 } = isCompleted ? await client.call('runs.deadCounts', { run: id }) : {};
  const next = await nextAfter(client, run, inChildren);
  const how = status === 'cancelled' || status === 'rejected' ? `was ${status}` : status;
  const took = startedAt ? ` ${isCompleted ? 'in' : 'after'} ${elapsed(startedAt, finishedAt)}` : '';
  say(
    `${workflow} ${how}${took}${error ? `: ${describeError(error)}` : ''}`,
    paint(STATUS_STYLES[status], isCompleted ? '✓' : '✗'),
  );
  const isUnmended = isReplay && sinceReplay > 0;
  if (isUnmended) say(`The replay has left ${deadItems(sinceReplay)} of those that it ran.`, paint('red', '✗'));
  for (const { message } of unseen) say(message, paint('yellow', '!'));
  if (unseen.length > 0 && (await tryPlan(client, { run: id, onward: true })))
    next.push(`To carry them on: ${commandFor('replay', id, '--onward')}`);
  return {
    code: isCompleted && !isUnmended ? EXIT.completed : status === 'rejected' ? EXIT.rejected : EXIT.failed,
    next,
  };
}

async function nextAfter(
  client: Client,
  { id, status, takenOverBy }: RunView,
  deadInChildren: number,
): Promise<string[]> {
  if (status === 'cancelled' || status === 'rejected') return [`To see the run: ${commandFor('show', id)}`];
  if (takenOverBy) return [offerFork(takenOverBy)];
  const { dead } = await client.call('runs.totals', { run: id });
  if (status === 'completed' && dead + deadInChildren === 0) return [];
  const seen = deadInChildren > 0 ? `its children, which have ${deadItems(deadInChildren)}` : 'its steps';
  const look =
    dead > 0
      ? `To list its ${deadItems(dead)}: ${commandFor('items', id, '--state', 'dead')}`
      : `To see ${seen}: ${commandFor('show', id)}`;
  if (dead + deadInChildren > PLANNED_FOR_A_HINT)
    return [look, `To see what a replay would run: ${commandFor('replay', id, '--dry-run')}`];
  const plan = await tryPlan(client, { run: id });
  const replay = offerReplay(id, plan, 'To run again only what failed');
  if (status === 'completed' || !plan || plan.obstacle) return [look, ...replay];

  // A run keeps the definition that it started with, which surprises whoever has just corrected the file.
  const failed = await findFailure(client, id, plan);
  if (!failed || !isYaml(failed.file) || !fs.existsSync(failed.file)) return [look, ...replay];
  return [look, `To go on with a corrected file: ${commandFor('replay', failed.id, '--with', failed.file)}`, ...replay];
}

/** The lowest failed run that the plan reopens. Where several children have failed, no one command corrects them all. */
async function findFailure(
  client: Client,
  id: string,
  plan: ReplayPlan,
): Promise<{ id: string; file: string } | undefined> {
  let failed: string | undefined;
  for (const { id: run } of plan.runs.filter(({ parent }) => parent === id)) {
    if ((await client.call('runs.summary', { run })).status === 'completed') continue;
    if (failed) return undefined;
    failed = run;
  }
  return failed ? findFailure(client, failed, plan) : { id, file: (await client.call('runs.steps', { run: id })).file };
}
