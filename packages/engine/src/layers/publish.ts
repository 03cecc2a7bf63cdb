import type { LayerFile, Layers } from '@stepwell/language';
import * as store from '@stepwell/store';
import { type Definition, toDefinitionRow } from '../definitions.ts';
import type { Engine } from '../engine.ts';
import { type Declared, rulesOf, triggerRows } from '../triggers/rows.ts';
import { entriesOf, fromFileRow, type PublishedFile, toFileRow, workflowsOf } from './files.ts';

/** Publishing and switching take turns under this lock. */
export const LAYERS_LOCK = 'workflows';
const NAMED_REMOVALS = 20;

/** Every layer of a workspace, as one reading of its files found them. */
export class WorkspaceSnapshot {
  readonly #definitions = new Map<string, store.DefinitionRow>();
  readonly #files: readonly PublishedFile[];

  constructor(
    private readonly engine: Engine,
    private readonly layers: Layers<Definition>,
  ) {
    const hashed = (entry: LayerFile<Definition>['entries'][number]): unknown => {
      if (!('definition' in entry) || !entry.definition) return entry;
      const row = toDefinitionRow(entry.definition);
      this.#definitions.set(row.hash, row);
      return { ...entry, definition: row.hash };
    };
    this.#files = layers.files.map((file) => ({ ...file, entries: file.entries.map(hashed) }) as PublishedFile);
  }

  /** Makes these the only workflows, triggers, pools, tools and views, in one transaction. */
  async publish(): Promise<void> {
    const { db, log, notices } = this.engine;
    const warnings = await db.transaction().execute((transaction) => this.#replace(transaction));
    for (const warning of warnings) log('warn', warning);
    await notices.send(['queues', 'events']);
  }

  /** Whether publishing it would change nothing that runs. */
  async isPublished(): Promise<boolean> {
    const stored = (await store.listFiles(this.engine.db)).map(fromFileRow);
    const stampOf = (files: readonly PublishedFile[]): string =>
      files
        .map(({ path, entries, faults }) => JSON.stringify([path, entries, Boolean(faults)]))
        .sort()
        .join();
    return stampOf(this.#over(stored)) === stampOf(stored);
  }

  /** A broken file keeps its last good version, and a part of the workspace that is not here keeps all that it had. */
  #over(stored: readonly PublishedFile[]): PublishedFile[] {
    const before = new Map(stored.map(({ path, entries }) => [path, entries]));
    const files = this.#files.map((file) => (file.faults ? { ...file, entries: before.get(file.path) ?? [] } : file));
    return [...files, ...this.#lacking(stored)];
  }

  #lacking(stored: readonly PublishedFile[]): PublishedFile[] {
    const { lacks } = this.layers;
    return stored.filter(({ path }) => lacks === 'everything' || (lacks && path.startsWith('workflows/')));
  }

  /** Gives what the operator should be told. */
  async #replace(db: store.Db): Promise<string[]> {
    // Two schedulers can both take themselves for the elected one for a moment, and must not mix their snapshots.
    await store.lockNames(db, [LAYERS_LOCK]);
    await store.lockEvents(db);
    for (const row of this.#definitions.values()) await store.saveDefinition(db, row);
    const { lacks, folders } = this.layers;
    const stored = (await store.listFiles(db)).map(fromFileRow);
    const files = this.#over(stored);
    const folderRows = folders.map((folder) => ({ name: folder.name, folder: JSON.stringify(folder) }));
    await store.replaceFiles(db, files.map(toFileRow), lacks ? await store.listFolders(db) : folderRows);
    await this.#replaceWorkflows(db, files);
    const pools = entriesOf(files, 'queues').map((pool) => (pool.script ? { ...pool, workflow: null } : pool));
    await store.replacePools(db, pools);

    const warnings = describeRemovals(stored, files);
    if (this.#lacking(stored).length > 0)
      warnings.push(
        'There is no "workflows" folder here, so what was published from one stays. An empty one removes it.',
      );
    const active = lacks ? null : await store.readActiveLayer(db);
    if (active !== null && !folders.some(({ name, enabled }) => enabled && name === active)) {
      await store.switchLayer(db, null);
      warnings.push(`The active workflow ${active} is disabled or gone, so none is active now.`);
    }
    await store.releaseEvents(db);
    return warnings;
  }

  async #replaceWorkflows(db: store.Db, files: readonly PublishedFile[]): Promise<void> {
    const { definitions, family } = this.engine;
    const named = workflowsOf(files);
    const declared: Declared[] = [];
    const deprecated = new Set<string>();
    const pinned = new Map<string, string>();
    for (const { definition, ...entry } of named.values()) {
      const { program } = await definitions.get(db, definition);
      declared.push(...rulesOf(program).map((rule) => ({ ...entry, rule })));
      if (program.build) pinned.set(entry.workflow, definition);
      if (program.isDeprecated) deprecated.add(entry.workflow);
    }
    declared.push(...entriesOf(files, 'events').filter(({ workflow }) => !deprecated.has(workflow)));
    await store.replaceWorkflows(
      db,
      Array.from(named, ([name, { definition, layer }]) => ({ name, definition, layer })),
    );
    if (this.layers.lacks === undefined) await store.publishBuild(db, this.layers.build, pinned);
    // A process that works for one run fires nothing, so it leaves absent schedules their places for one that does.
    await store.replaceTriggers(db, triggerRows(declared, await store.readClock(db)), family !== undefined);
  }
}

function describeRemovals(stored: readonly PublishedFile[], files: readonly PublishedFile[]): string[] {
  const kept = new Set(files.map(({ path }) => path));
  const gone = stored.filter(({ path, entries }) => entries.length > 0 && !kept.has(path)).map(({ path }) => path);
  const more = gone.length > NAMED_REMOVALS ? `, and ${gone.length - NAMED_REMOVALS} more` : '';
  return gone.length > 0 ? [`Gone, and no longer published: ${gone.slice(0, NAMED_REMOVALS).join(', ')}${more}.`] : [];
}
