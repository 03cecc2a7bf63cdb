// Finds the workflows and tools that can be started by name.
import { type Definition, entriesOf, fromFileRow, readOwners } from '@stepwell/engine';
import { shorten, withSuggestion } from '@stepwell/expressions';
import type { LayerFile } from '@stepwell/language';
import * as store from '@stepwell/store';
import { type Reading, readLayers, type Workspace } from '@stepwell/workspace';
import { mayRead } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { NotFound, Problem } from '../errors.ts';

const readings = new WeakMap<Workspace, Reading>();

/** On a laptop no scheduler need have published the workspace, so a command goes by the files on disk. */
async function readDisk({ engine, workspace, caller }: Context): Promise<Reading | undefined> {
  if (!caller.isCommand || !engine.database.isEmbedded) return undefined;
  const known = readings.get(workspace);
  if (!known || known.isStale()) readings.set(workspace, await readLayers(workspace, await readOwners(engine.db)));
  return readings.get(workspace);
}

const definitionsIn = ({ workflows }: Reading): Definition[] => workflows.flatMap(({ definition }) => definition ?? []);

/** Those that the caller may read. */
export async function listWorkflows(context: Context): Promise<Definition[]> {
  const [disk, { db, definitions }] = [await readDisk(context), context.engine];
  if (disk) return definitionsIn(disk).filter(({ program }) => mayRead(context, program.name));
  const published: Definition[] = [];
  for (const { name, definition } of await store.listWorkflows(db))
    if (mayRead(context, name)) published.push(await definitions.get(db, definition));
  return published;
}

export async function lookUpWorkflow(context: Context, name: string): Promise<Definition | undefined> {
  const [disk, { db, definitions }] = [await readDisk(context), context.engine];
  if (disk) return definitionsIn(disk).find(({ program }) => program.name === name);
  const hash = await store.findWorkflow(db, name);
  return hash === undefined ? undefined : definitions.get(db, hash);
}

export async function findWorkflow(context: Context, name: string): Promise<Definition> {
  const definition = await lookUpWorkflow(context, name);
  if (definition) return definition;
  const names = (await listWorkflows(context)).map(({ program }) => program.name);
  throw new Problem('workflow_not_found', withSuggestion(`There is no workflow "${name}"`, name, names));
}

/** A file that asks for a build gets the current one. */
export async function compileSource(
  { workspace, engine }: Context,
  source: string,
  file = 'workflow.yaml',
): Promise<Definition> {
  const loaded = await workspace.compile(file, source);
  // The one process of an embedded database may be about to publish another build.
  const asksFleet = loaded.definition?.program.pinsBuild && !engine.database.isEmbedded;
  const { definition, report } = workspace.withBuild(
    loaded,
    asksFleet ? await store.readCurrentBuild(engine.db) : undefined,
  );
  if (definition) return definition;
  throw new Problem('workflow_invalid', report, { errors: [{ field: 'source', detail: report }] });
}

/** The root's files and then the active folder's. A published file has the hash of a definition in its place. */
async function listFilesInForce(context: Context): Promise<readonly LayerFile<Definition | string>[]> {
  const [disk, { db }] = [await readDisk(context), context.engine];
  if (!disk) return (await store.listFilesInForce(db, 'tools')).map(fromFileRow);
  const active = await store.readActiveLayer(db);
  const isEnabled = disk.folders.some(({ name, enabled }) => name === active && enabled);
  return disk.files.filter(({ layer }) => layer === null || (isEnabled && layer === active));
}

/** By name. The active folder's tool replaces the root's of the same name. */
export async function listTools(context: Context) {
  const all = new Map(entriesOf(await listFilesInForce(context), 'tools').map((tool) => [tool.name, tool]));
  return new Map([...all].filter(([, { workflow }]) => mayRead(context, workflow)));
}

/** What a call of the tool runs. */
export async function findTool(context: Context, name: string): Promise<Definition> {
  const { db, definitions } = context.engine;
  const tool = (await listTools(context)).get(name);
  if (!tool) throw new NotFound(`There is no tool "${shorten(name, 200)}".`);
  const found = tool.definition ?? (await lookUpWorkflow(context, tool.workflow));
  if (!found) throw new NotFound(`The tool "${name}" runs the workflow "${tool.workflow}", which is not published.`);
  return typeof found === 'string' ? definitions.get(db, found) : found;
}
