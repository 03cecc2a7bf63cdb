import { randomUUID } from 'node:crypto';
import { checkOptions, type Definition, type StartOptions } from '@stepwell/engine';
import type { ValueMap } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import { unlessRejected } from '@stepwell/sdk/errors';
import { isEmbedded, type Settings, Workspace } from '@stepwell/workspace';
import { findRun, unlessAbsent } from '../connection/calls.ts';
import { hasDatabase } from '../connection/visit.ts';
import { unknownRun } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { readAttributes } from '../options.ts';
import { storeFiles } from '../run/file-inputs.ts';
import { type FollowOptions, finish } from '../run/finish.ts';
import type { Begun } from '../run/follower.ts';
import { againWithInputs, type InputOptions, readInputs } from '../run/inputs.ts';
import { compilePublished } from '../run/published.ts';
import { Contested, loadDefinition, namesFile } from '../run/request.ts';

interface RunOptions extends InputOptions, StartOptions, FollowOptions {
  readonly id?: string;
  readonly attribute?: readonly string[];
}

const EXISTS = 'already exists, so no other is started';

function unlessContested(error: unknown): undefined {
  if (!(error instanceof Contested)) throw error;
}

/** The published workflow of this name. With a database URL, a name that is not published may still be in the workspace. */
async function readPublished(client: Client, workspace: Workspace, workflow: string): Promise<Definition | undefined> {
  const asked = client.call('workflows.get', { workflow });
  const found = await (workspace.settings.url ? asked : asked.catch(unlessAbsent));
  return found && { file: found.file, source: found.source, program: await compilePublished(workspace, found) };
}

export async function run(settings: Settings, target: string, options: RunOptions): Promise<Ending> {
  const workspace = new Workspace(settings);
  const { id = randomUUID(), ref, debug, force } = options;
  const attributes = options.attribute && readAttributes(options.attribute);
  const inputsOf = ({ program }: Definition): ValueMap => {
    checkOptions(program, options);
    return readInputs(program, options, settings.limits);
  };

  // What can be refused without a database is refused first. A known id needs no inputs, and a fleet knows more names.
  const isLocal = namesFile(target) || isEmbedded(settings);
  const local = isLocal ? await loadDefinition(workspace, target).catch(unlessContested) : undefined;
  const early = local && (options.id === undefined || !hasDatabase(settings)) ? inputsOf(local) : undefined;

  let submitted: Definition | undefined;
  const ending = await finish(workspace, id, options, async (client) => {
    const known = options.id === undefined ? undefined : await findRun(client, id);
    const isBare = [options.input, options.inputs, ref, debug, force].every((given) => given === undefined);
    if (isBare && known?.workflow === (local?.program.name ?? target)) return rejoin(client, id, EXISTS);

    const published = local ? undefined : await readPublished(client, workspace, target);
    const definition = published ?? local ?? (await loadDefinition(workspace, target));
    const { program, source, file } = definition;
    // Another workflow's id is refused as that, and not for a lack of inputs.
    const inputs = await storeFiles(early ?? (known && isBare ? new Map() : inputsOf(definition)), client);
    const start = { id, inputs, ref, debug, force, attributes };
    // A start by name needs no admin's token.
    await (published
      ? client.json('workflows.start', { ...start, workflow: target })
      : client.json('workflows.startSource', { ...start, source, file })
    ).catch(unlessRejected);
    if (known) return rejoin(client, id, EXISTS);
    submitted = definition;
    return { headline: `Run ${id} of ${program.name}` };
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

async function rejoin(client: Client, id: string, how: string): Promise<Begun> {
  const { run, cursor } = await client.call('runs.updates', { run: id });
  return {
    cursor,
    isNotable: true,
    headline: `Run ${id} of ${run.workflow} ${run.finishedAt ? 'has already ended' : how}.`,
  };
}
