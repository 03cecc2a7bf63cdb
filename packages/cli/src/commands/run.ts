import { randomUUID } from 'node:crypto';
import { checkOptions, type Definition, type StartOptions } from '@stepwell/engine';
import { isEmbedded, type Settings, Workspace } from '@stepwell/workspace';
import { newAsker } from '../connection/asker.ts';
import type { RunClient } from '../connection/client.ts';
import { hasDatabase } from '../connection/visit.ts';
import { unknownRun } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { storeFiles } from '../run/file-inputs.ts';
import { type FollowOptions, finish } from '../run/finish.ts';
import type { Begun } from '../run/follower.ts';
import { againWithInputs, type InputOptions, readInputs } from '../run/inputs.ts';
import { loadDefinition, namesFile } from '../run/request.ts';

interface RunOptions extends InputOptions, StartOptions, FollowOptions {
  readonly id?: string;
}

export async function run(settings: Settings, target: string, options: RunOptions): Promise<Ending> {
  const workspace = new Workspace(settings);
  const { id = randomUUID(), ref, debug, force } = options;
  const inputsOf = ({ program }: Definition): string => {
    checkOptions(program, options);
    return readInputs(program, options, settings.limits);
  };

  // What can be refused without a database is refused first. A known id needs no inputs, and a fleet knows more names.
  const local = namesFile(target) || isEmbedded(settings) ? await loadDefinition(workspace, target) : undefined;
  const early = local && (options.id === undefined || !hasDatabase(settings)) ? inputsOf(local) : undefined;

  let submitted: Definition | undefined;
  const ending = await finish(workspace, id, options, async (client) => {
    if (options.id !== undefined && (await client.find(id)))
      return rejoin(client, id, 'already exists, so no other is started');
    submitted = local ?? (await client.workflow(target)) ?? (await loadDefinition(workspace, target));
    const inputsJson = await storeFiles(submitted.program, early ?? inputsOf(submitted), client);
    await client.submit(submitted, [{ id, ref, debug, force, inputsJson }], newAsker(settings));
    return { headline: `Run ${id} of ${submitted.program.name}` };
  });
  if (ending.code !== EXIT.rejected || !submitted) return ending;
  // The id is now the rejected run's, and a run that was forced is rejected only where forcing is not allowed.
  const retry = againWithInputs(submitted.program, options, settings.limits, { without: ['id', 'force'] });
  return { ...ending, next: [`To try again, once its limits allow: ${retry}`] };
}

export async function resume(settings: Settings, id: string, options: FollowOptions): Promise<Ending> {
  if (!hasDatabase(settings)) unknownRun(id);
  return finish(new Workspace(settings), id, options, (client) => rejoin(client, id, 'goes on'));
}

async function rejoin(client: RunClient, id: string, how: string): Promise<Begun> {
  const { run, cursor } = await client.updates(id, null, 0);
  return {
    cursor,
    isNotable: true,
    headline: `Run ${id} of ${run.workflow} ${run.finishedAt ? 'has already ended' : how}.`,
  };
}
