import { randomUUID } from 'node:crypto';
import type { Definition } from '@stepwell/engine';
import { type Settings, Workspace } from '@stepwell/workspace';
import { newAsker } from '../connection/asker.ts';
import type { RunClient } from '../connection/client.ts';
import { collect, runPages } from '../connection/pages.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { isUsersMistake, UsageError, unknownRun } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import { type FollowOptions, finish } from '../run/finish.ts';
import { loadDefinition } from '../run/request.ts';

interface ReplayOptions extends FollowOptions {
  readonly item?: readonly string[];
  readonly stage?: string;
  readonly with?: string;
  readonly rewind?: string;
  readonly inPlace?: boolean;
  readonly from?: string;
  readonly workflow?: string;
}

export async function replay(settings: Settings, given: readonly string[], options: ReplayOptions): Promise<Ending> {
  const { workflow } = options;
  if (given.length > 0 === (workflow !== undefined))
    throw new UsageError('Name the runs to replay, or give --workflow for all of its failed runs.');
  const workspace = new Workspace(settings);
  const corrected = options.with === undefined ? undefined : await loadDefinition(workspace, options.with);
  const canAsk = workflow !== undefined && hasDatabase(settings);
  const ids = canAsk ? await visit(settings, ({ client }) => failedRuns(client, workflow)) : given;
  if (ids.length === 0) say(`${workflow} has no failed run.`);

  // One run's refusal does not stop the others. The exit code is the first that is not 0.
  const endings: Ending[] = [];
  for (const id of ids) {
    const ending = await replayOne(workspace, id, corrected, options).catch((error): Ending => {
      if (ids.length === 1 || !isUsersMistake(error)) throw error;
      say(`${id}: ${error.message}`);
      return { code: EXIT.usage, next: [`To see how it stands: ${commandFor('show', id)}`] };
    });
    endings.push(ending);
    if (ending.isInterrupted) break;
  }
  const { code = EXIT.completed } = endings.find((ending) => ending.code !== EXIT.completed) ?? {};
  return { code, next: endings.flatMap(({ next }) => (ids.length === 1 ? next : next.slice(0, 1))) };
}

async function failedRuns(client: RunClient, workflow: string): Promise<string[]> {
  const failed = await collect(runPages(client, { workflow, status: 'failed' }));
  return failed.flatMap(({ id, parent }) => (parent === null ? id : [])).reverse();
}

async function replayOne(
  workspace: Workspace,
  id: string,
  definition: Definition | undefined,
  options: ReplayOptions,
): Promise<Ending> {
  const { item: keys, stage, rewind, inPlace: isInPlace, from } = options;
  if (!hasDatabase(workspace.settings)) unknownRun(id);
  const asker = newAsker(workspace.settings);
  const followed = from === undefined ? id : randomUUID();
  return finish(workspace, followed, options, async (client) => {
    const { run, cursor } = await client.updates(id, null, 0);
    if (from !== undefined) {
      await client.fork(id, asker, from, followed, definition);
      return { isNotable: true, headline: `Run ${followed} of ${run.workflow}, from step ${from} of run ${id}` };
    }
    const reopenedAt = new Date().toISOString();
    await client.replay(id, asker, {
      filter: { keys, stage },
      definition,
      rewind,
      isInPlace,
      ageMs: performance.now(),
    });
    return { cursor, reopenedAt, isNotable: true, headline: `Replaying run ${id} of ${run.workflow}` };
  });
}
