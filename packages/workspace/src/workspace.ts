import path from 'node:path';
import { Registry } from '@stepwell/actions';
import type { Definition } from '@stepwell/engine';
import { type Catalog, compile, formatDiagnostics } from '@stepwell/language';
import { listSubfolders, listYamlFiles, readText, WorkspaceError } from './files.ts';
import { isEmbedded, type Settings } from './settings.ts';

export interface Loaded {
  readonly file: string;
  /** Absent where the file has faults. */
  readonly definition?: Definition;
  /** Its faults and warnings, ready to print; empty without any. */
  readonly report: string;
}

/** A folder of workflows and actions. */
export class Workspace {
  readonly registry: Registry;
  readonly workflowsFolder: string;

  constructor(readonly settings: Settings) {
    this.registry = new Registry(settings);
    this.workflowsFolder = path.join(settings.workspace, 'workflows');
  }

  /** Compiles files. Each is named in messages as it is given here. */
  async load(files: readonly string[]): Promise<Loaded[]> {
    const catalog = await this.#catalog();
    return files.map((file) => this.#loadOne(file, catalog));
  }

  /** Compiles text that came from elsewhere. */
  async compile(file: string, source: string): Promise<Loaded> {
    return this.#loadOne(file, await this.#catalog(), source);
  }

  /** The workflows that can be started by name. Of two with one name, the second is at fault. */
  async loadWorkflows(): Promise<Loaded[]> {
    const owners = new Map<string, string>();
    const files = this.workflowFiles().map((file) => path.relative('.', file));
    return (await this.load(files)).map((loaded) => {
      const name = loaded.definition?.program.name;
      if (name === undefined) return loaded;
      const owner = owners.get(name);
      if (owner) return { file: loaded.file, report: `${loaded.file}:1:1: ${owner} already has the name "${name}"` };
      owners.set(name, loaded.file);
      return loaded;
    });
  }

  /** The paths of the folders under `workflows/`, each of which is a layer. */
  subfolders(): string[] {
    return listSubfolders(this.workflowsFolder);
  }

  workflowFiles(): string[] {
    return [this.workflowsFolder, ...this.subfolders()].flatMap((folder) => listYamlFiles(folder));
  }

  /** On a fleet the code of an action is the worker's, and need not be where a run is started from. */
  #catalog(): Promise<Catalog> {
    return this.registry.catalog({ trustWorkers: !isEmbedded(this.settings) });
  }

  #loadOne(file: string, catalog: Catalog, given?: string): Loaded {
    const { limits } = this.settings;
    try {
      const source = given ?? readText(file, limits);
      const { program, diagnostics } = compile(source, { defaultName: path.parse(file).name, catalog, limits });
      return {
        file,
        definition: program && { file, source, program },
        report: formatDiagnostics(file, source, diagnostics),
      };
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      return { file, report: error.message };
    }
  }
}
