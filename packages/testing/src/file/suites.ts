import path from 'node:path';
import { MemoryStore } from '@stepwell/actions';
import { suggest } from '@stepwell/expressions';
import { Diagnostics, formatDiagnostics, type Program, readYaml } from '@stepwell/language';
import { isYaml, type Loaded, readText, type Workspace, WorkspaceError } from '@stepwell/workspace';
import { checkFile, type Subject } from './check.ts';
import { dataReader } from './fixtures.ts';
import { readAs, sourceOf } from './read.ts';
import { TEST_FILE, type TestFile } from './schema.ts';

/** A test file without faults. */
export interface Suite {
  readonly tests: TestFile;
  readonly subject: Subject;
  readonly workflowFile: string;
}

export interface ReadFile {
  readonly file: string;
  /** Absent where the file or its workflow has faults. */
  readonly suite?: Suite;
  /** Its own faults, ready to print. */
  readonly report: string;
  /** Those of its workflow. */
  readonly workflowReport?: string;
}

/** Reads test files. Each workflow is compiled once, so that all its tests, and its parents', see one Program. */
export class Suites {
  readonly #byPath = new Map<string, Loaded>();

  constructor(private readonly workspace: Workspace) {}

  async read(files: readonly string[]): Promise<ReadFile[]> {
    if (files.length === 0) return [];
    const { registry, settings } = this.workspace;
    const named = await this.workspace.loadWorkflows();
    for (const loaded of named) this.#byPath.set(path.resolve(loaded.file), loaded);
    const programs = named.flatMap(({ definition }) => definition?.program ?? []);
    const common = {
      children: new Map(programs.map((program): [string, Program] => [program.name, program])),
      actions: (await registry.catalog({ remote: settings.remoteActions })).names,
      limits: settings.limits,
      isBuiltIn: (action: string) => registry.isBuiltIn(action),
    };
    const read: ReadFile[] = [];
    for (const file of files) {
      try {
        read.push(await this.#readOne(file, named, common));
      } catch (error) {
        if (!(error instanceof WorkspaceError)) throw error;
        read.push({ file, report: error.message });
      }
    }
    return read;
  }

  async #readOne(
    file: string,
    named: readonly Loaded[],
    common: Omit<Subject, 'program' | 'files'>,
  ): Promise<ReadFile> {
    const diagnostics = new Diagnostics(readText(file, common.limits));
    const report = (): string => formatDiagnostics(file, diagnostics.text, diagnostics.list());
    const tree = readYaml(diagnostics, common.limits);
    const files = new MemoryStore();
    const readData = dataReader(path.dirname(file), files, common.limits, diagnostics);
    const tests = tree && readAs(TEST_FILE, tree, { diagnostics, readData });
    if (!tests) return { file, report: report() };

    const { workflow } = tests;
    const at = sourceOf(tests).node('workflow')?.offset ?? 0;
    const loaded =
      isYaml(workflow) || workflow.includes('/')
        ? await this.#load(path.resolve(path.dirname(file), workflow))
        : named.find((one) => one.name === workflow && !one.isNameTaken);
    if (!loaded) {
      const hint =
        suggest(
          workflow,
          named.map(({ name }) => name),
        ) ?? 'give the path of its file from this one, or --workspace';
      diagnostics.error(at, `there is no workflow "${workflow}" in ${this.workspace.workflowsFolder}`, hint);
      return { file, report: report() };
    }
    if (!loaded.definition) {
      diagnostics.error(
        at,
        `the workflow ${loaded.file} is missing or has faults`,
        `see: stepwell validate ${loaded.file}`,
      );
      return { file, report: report(), workflowReport: loaded.report };
    }
    const subject = { ...common, files, program: loaded.definition.program };
    checkFile(tests, subject);
    const suite = diagnostics.hasErrors ? undefined : { tests, subject, workflowFile: loaded.file };
    return { file, suite, report: report() };
  }

  async #load(file: string): Promise<Loaded | undefined> {
    const [loaded] = this.#byPath.has(file) ? [] : await this.workspace.load([path.relative('.', file)]);
    if (loaded) this.#byPath.set(file, loaded);
    return this.#byPath.get(file);
  }
}
