import path from 'node:path';
import { Registry } from '@stepwell/actions';
import type { Definition } from '@stepwell/engine';
import { type Catalog, CHILD_ACTION, callsOf, compile, formatDiagnostics } from '@stepwell/language';
import { listSubfolders, listYamlFiles, readText, WorkspaceError } from './files.ts';
import { type Owners, settleNames } from './names.ts';
import { isEmbedded, type Settings } from './settings.ts';

export interface Loaded {
  readonly file: string;
  /** The workflow's name, as far as the file can be read. */
  readonly name: string;
  /** Its only fault is that another file has its name. */
  readonly isNameTaken?: true;
  /** Absent where the file has faults. */
  readonly definition?: Definition;
  /** Its faults and warnings, ready to print; empty without any. */
  readonly report: string;
}

/** A folder of workflows and actions. */
export class Workspace {
  readonly registry: Registry;
  readonly workflowsFolder: string;

  /**
   * A strict one is for `validate`. It refuses the actions and children that the workspace lacks, which a run may still
   * find: on another worker, or in a file that is published later.
   */
  constructor(
    readonly settings: Settings,
    private readonly isStrict = false,
  ) {
    this.registry = new Registry(settings);
    this.workflowsFolder = path.join(settings.workspace, 'workflows');
  }

  /** Compiles files. Each is named in messages as it is given here. */
  async load(files: readonly string[]): Promise<Loaded[]> {
    const catalog = await this.#catalog();
    return this.#withChildren(
      files.map((file) => this.#loadOne(file, catalog)),
      catalog,
    );
  }

  /** Compiles text that came from elsewhere. */
  async compile(file: string, source: string): Promise<Loaded> {
    const catalog = await this.#catalog();
    return (await this.#withChildren([this.#loadOne(file, catalog, source)], catalog))[0] as Loaded;
  }

  /** The workflows that can be started by name. */
  async loadWorkflows(owners: Owners = new Map()): Promise<Loaded[]> {
    const files = this.workflowFiles().map((file) => path.relative('.', file));
    return settleNames(this.settings, await this.load(files), owners);
  }

  /** Gives a workflow that asks for a build this one. On a fleet, having none to give is a fault. */
  withBuild(loaded: Loaded, build = this.settings.build): Loaded {
    const { file, name, definition } = loaded;
    if (!definition?.program.pinsBuild || this.isStrict) return loaded;
    if (build) return { ...loaded, definition: { ...definition, program: { ...definition.program, build } } };
    if (isEmbedded(this.settings)) return loaded;
    const report = `${file}:1:1: "pinBuild" needs a build. Give the scheduler and the workers the same STEPWELL_BUILD`;
    return { file, name, report };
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
    const trustWorkers = !isEmbedded(this.settings) && !this.isStrict;
    return this.registry.catalog({ trustWorkers, remote: this.settings.remoteActions });
  }

  /** Compiles again those that call children, now that the children's inputs are known. */
  async #withChildren(files: Loaded[], catalog: Catalog): Promise<Loaded[]> {
    const isParent = ({ definition }: Loaded): boolean =>
      callsOf(definition?.program ?? { steps: [] }, CHILD_ACTION).length > 0;
    if (!this.isStrict || !files.some(isParent)) return files;
    const named = (await new Workspace(this.settings).loadWorkflows()).filter(({ isNameTaken }) => !isNameTaken);
    const programs = new Map(named.map(({ name, definition }) => [name, definition?.program]));
    const knowing = { ...catalog, children: { programs, limits: this.settings.limits } };
    return files.map((one) => (isParent(one) ? this.#loadOne(one.file, knowing, one.definition?.source) : one));
  }

  #loadOne(file: string, catalog: Catalog, given?: string): Loaded {
    const { limits } = this.settings;
    const defaultName = path.parse(file).name;
    try {
      const source = given ?? readText(file, limits);
      const { program, name, diagnostics } = compile(source, { defaultName, catalog, limits });
      return {
        file,
        name,
        definition: program && { file, source, program },
        report: formatDiagnostics(file, source, diagnostics),
      };
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      return { file, name: defaultName, report: error.message };
    }
  }
}
