import { type Definition, type Engine, entriesOf, fromFileRow, LAYERS_LOCK, SILENT_MS } from '@stepwell/engine';
import { shorten, withSuggestion } from '@stepwell/expressions';
import type { Folder, LayerFile, QueueView, Tool } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { NotFound } from '../not-found.ts';

export interface Folders {
  readonly active: string | null;
  readonly folders: readonly Folder[];
}

export interface FileFaults {
  readonly file: string;
  readonly layer: string | null;
  readonly report: string;
}

type InLayer<T> = T & { readonly layer: string | null };
export type ToolView = InLayer<Tool> & { readonly workflow: string };
export type LayerView = InLayer<QueueView>;

/** Those `onDisk` count unless a fleet's scheduler is publishing its own, so that a switch needs no `serve` before it. */
async function knownFolders({ database }: Engine, db: store.Db, onDisk?: readonly Folder[] | null) {
  const isPublishing = async (): Promise<boolean> =>
    (await store.listLiveProcesses(db, SILENT_MS)).some(({ role }) => role === 'scheduler');
  if (onDisk && (database.isEmbedded || !(await isPublishing()))) return onDisk;
  return (await store.listFolders(db)).map(({ folder }): Folder => JSON.parse(folder));
}

function findEnabled(folders: readonly Folder[], wanted: string): string {
  const found =
    folders.find(({ name }) => name === wanted) ??
    folders.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  const names = folders.map(({ name }) => name);
  if (!found)
    throw new NotFound(withSuggestion(`There is no workflow folder "${shorten(wanted, 200)}"`, wanted, names));
  if (!found.enabled) throw new Refusal(`${found.name} is disabled in its workflow.json.`);
  return found.name;
}

/** By name, from the root's files and then the active folder's, whose tool replaces the root's of the same name. */
export function toolsAmong<Held>(filesInForce: readonly LayerFile<Held>[]) {
  return new Map(entriesOf(filesInForce, 'tools').map((tool) => [tool.name, tool]));
}

async function toolsInForce(db: store.Db) {
  return toolsAmong((await store.listFilesInForce(db, 'tools')).map(fromFileRow));
}

/** What the published layers declare, and which of them is active. Every argument and result is plain JSON. */
export class Layers {
  constructor(private readonly engine: Engine) {}

  /** `onDisk` are the folders that the caller sees, for when no scheduler has published any. */
  async folders(onDisk?: readonly Folder[] | null): Promise<Folders> {
    const { engine } = this;
    return { active: await store.readActiveLayer(engine.db), folders: await knownFolders(engine, engine.db, onDisk) };
  }

  /** Makes a folder the active one for the whole fleet, or none where the name is empty. Gives the name as it is spelt. */
  async switchFolder(name: string | null, onDisk?: readonly Folder[] | null): Promise<string | null> {
    const { engine } = this;
    const wanted = name?.trim();
    const active = await engine.db.transaction().execute(async (db) => {
      await store.lockNames(db, [LAYERS_LOCK]);
      const chosen = wanted ? findEnabled(await knownFolders(engine, db, onDisk), wanted) : null;
      await store.switchLayer(db, chosen);
      return chosen;
    });
    await engine.notices.send(['queues']);
    return active;
  }

  /** The workflow's folder, where it has one that is not active. */
  inactiveFolderOf(workflow: string): Promise<string | undefined> {
    return store.findInactiveLayer(this.engine.db, workflow);
  }

  async faults(): Promise<FileFaults[]> {
    const files = (await store.listFiles(this.engine.db)).map(fromFileRow);
    return files.flatMap(({ path, layer, faults }) => (faults ? [{ file: path, layer, report: faults }] : []));
  }

  async tools(): Promise<ToolView[]> {
    const tools = [...(await toolsInForce(this.engine.db)).values()];
    return tools.map(({ name, description, inputSchema, layer, workflow }) => ({
      ...{ name, description, inputSchema, layer, workflow },
    }));
  }

  /** What a call of the tool runs. */
  async tool(name: string): Promise<Definition> {
    const { db, definitions } = this.engine;
    const tool = (await toolsInForce(db)).get(name);
    if (!tool) throw new NotFound(`There is no tool "${shorten(name, 200)}".`);
    const hash = tool.definition ?? (await store.findWorkflow(db, tool.workflow ?? ''));
    if (!hash) throw new NotFound(`The tool "${name}" runs the workflow "${tool.workflow}", which is not published.`);
    return definitions.get(db, hash);
  }

  /** The active folder's replaces the root's of the same name, in any case. */
  async views(): Promise<LayerView[]> {
    const views = entriesOf((await store.listFilesInForce(this.engine.db, 'view')).map(fromFileRow), 'view');
    return [...new Map(views.map(({ file: _file, ...view }) => [view.name.toLowerCase(), view])).values()];
  }
}
