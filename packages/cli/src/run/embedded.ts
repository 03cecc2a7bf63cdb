import { setTimeout as sleep } from 'node:timers/promises';
import { takeOver } from '@stepwell/engine';
import { startScheduler } from '@stepwell/scheduler';
import { Client, type Transport } from '@stepwell/sdk/client';
import { startTelemetry } from '@stepwell/telemetry';
import { startWorker } from '@stepwell/worker';
import type { Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder, type Holder, type Opened, tryHold, userOf } from '../connection/open.ts';
import { HolderGone, overSocket } from '../connection/socket.ts';
import { logPlainly, RETRY_MS } from '../connection/visit.ts';
import type { Ending } from '../exit.ts';
import { hostActions } from '../host-actions.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import type { Follower } from './follower.ts';

const MENTIONED_RUNS = 3;

/** Sees a run to its end on an embedded database: here if the data folder is free, and otherwise as its holder allows. */
export async function finishEmbedded(workspace: Workspace, follower: Follower): Promise<Ending> {
  const { settings } = workspace;
  const folder = new DataFolder(settings.dataDir);
  for (let told: number | undefined; ; await sleep(RETRY_MS)) {
    const opened = await tryHold(folder, settings, { kind: 'run', runId: follower.id }, logPlainly);
    if (opened) return execute(opened, workspace, follower).finally(() => opened.close());

    const holder = await askHolder(folder);
    if (!holder || holder.kind === 'visit') continue;
    const doesTheWork = holder.kind !== 'run' || holder.runId === follower.id;
    if (holder.pid !== told) say(explain(holder, doesTheWork));
    told = holder.pid;
    const ending = doesTheWork
      ? await followThrough(overSocket(folder.holderDir, userOf(settings)), follower)
      : undefined;
    if (ending) return ending;
  }
}

function explain({ pid, ...purpose }: Holder, doesTheWork: boolean): string {
  if (purpose.kind !== 'run')
    return `"stepwell serve" (process ${pid}) does the work, in its own environment and folder.`;
  if (doesTheWork) return `Process ${pid} is executing this run; following it.`;
  return `Waiting for run ${purpose.runId} (process ${pid}) to finish with this data folder. Beside "stepwell serve", runs go side by side.`;
}

/** Undefined where the holder went away first. */
async function followThrough(transport: Transport, follower: Follower): Promise<Ending | undefined> {
  try {
    return await follower.watch(new Client(transport));
  } catch (error) {
    if (error instanceof HolderGone) return undefined;
    throw error;
  }
}

async function execute({ engine, transport }: Opened, workspace: Workspace, follower: Follower): Promise<Ending> {
  const client = new Client(transport);
  hostActions(workspace, commandFor('resume', follower.id));
  const begun = follower.begin(client);
  const cancel = (): void => {
    say('Cancelling. Ctrl-C again stops at once, without waiting for "finally" steps.');
    process.once('SIGINT', () => follower.leave('Stopped. To finish cancelling it'));
    follower.isInterrupted = true;
    begun.then(() => client.json('runs.cancel', { run: follower.id })).catch((error) => say(error.message));
  };
  process.once('SIGINT', cancel);
  const services = [];
  try {
    await begun;
    if (!(await client.call('runs.summary', { run: follower.id })).finishedAt) {
      await mentionUnfinished(client, follower.id);
      services.push(await startTelemetry(engine, false));
      await takeOver(engine, follower.id);
      services.push(await startScheduler(engine, workspace), await startWorker(engine, workspace));
    }
    return await follower.follow(client);
  } finally {
    for (const service of services.reverse()) await service.stop();
    process.off('SIGINT', cancel);
  }
}

async function mentionUnfinished(client: Client, ownId: string): Promise<void> {
  const others = (await client.call('runs.list', { isUnfinishedRoot: true, limit: MENTIONED_RUNS + 2 })).data.filter(
    ({ id }) => id !== ownId,
  );
  for (const { id, workflow } of others.slice(0, MENTIONED_RUNS)) {
    say(`A run of ${workflow} is unfinished. To continue it: ${commandFor('resume', id)}`);
  }
  if (others.length > MENTIONED_RUNS)
    say(`There are more unfinished runs. To continue them all: ${commandFor('serve')}`);
}
