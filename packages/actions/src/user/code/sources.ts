import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { init } from 'es-module-lexer';
import { listActionFiles } from '../folder.ts';
import { isModuleFile, listCandidates, loadResolve, packageOf, type Resolve } from './resolve.ts';
import { NO_SYNTAX, readCode, readSyntax, type Syntax } from './syntax.ts';

export interface Source {
  readonly text: string;
  readonly syntax: Syntax;
  /** The paths of the sources that it imports: by specifier, or by URL where a computed specifier may name them. */
  readonly links: Map<string, string>;
  /** Why it could not be read. */
  readonly error?: unknown;
}

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
}

/** The text of every action's file, and of all that those import from outside `node_modules`, as it was at one time. */
export class Sources {
  /** The real path of each action's file, by the module's name. */
  readonly actions = new Map<string, string>();
  readonly files = new Map<string, Source>();
  /** The version of each package that they import, by its folder. */
  readonly packages = new Map<string, string>();
  /** Set unless they import only Node's own modules. */
  resolve: Resolve | undefined;
  readonly #probes: (() => string)[] = [];
  readonly #answers: string[] = [];

  private constructor(private readonly workspace: string) {}

  static async read(workspace: string): Promise<Sources> {
    const sources = new Sources(fs.realpathSync(workspace));
    const listed = sources.#note(() => [...listActionFiles(path.join(workspace, 'actions'))]);
    for (const [module, file] of listed) sources.actions.set(module, file);
    if (listed.length > 0) await init;
    // The set grows as it is gone through.
    const wanted = new Set(sources.actions.values());
    for (const file of wanted) for (const link of (await sources.#add(file)).links.values()) wanted.add(link);
    return sources;
  }

  /** Text for what the disk held. */
  get stamp(): string {
    return this.#answers.join();
  }

  /** The same for what it holds now. */
  stampNow(): string {
    return this.#probes.map((probe) => probe()).join();
  }

  #note<T>(look: () => T): T {
    const seen = look();
    this.#probes.push(() => String(look()));
    this.#answers.push(String(seen));
    return seen;
  }

  async #add(file: string): Promise<Source> {
    // The stamp comes first, so that a write during the read shows as a change.
    this.#note(() => stampOf(file));
    const source = readSource(file);
    this.files.set(file, source);
    const { imported, required, computed } = source.syntax;
    const specifiers = [...imported, ...required].filter((specifier) => !isBuiltin(specifier));
    if (specifiers.length + computed.length === 0) return source;

    this.resolve ??= await loadResolve();
    const { resolve } = this;
    for (const specifier of new Set(specifiers)) {
      const find = (): string | undefined => resolve(specifier, file, required.includes(specifier));
      const found = find() ?? this.#note(find);
      const folder = found && packageOf(found);
      if (folder) this.packages.set(folder, this.packages.get(folder) ?? versionOf(folder));
      else if (found && isModuleFile(found)) source.links.set(specifier, found);
    }
    for (const { code } of computed) {
      const candidates = this.#note(() => listCandidates(code, file, this.workspace));
      for (const candidate of candidates) source.links.set(pathToFileURL(candidate).href, candidate);
    }
    return source;
  }
}

function readSource(file: string): Source {
  try {
    const text = readCode(file);
    return { text, syntax: file.endsWith('.json') ? NO_SYNTAX : readSyntax(text), links: new Map() };
  } catch (error) {
    return { text: '', syntax: NO_SYNTAX, links: new Map(), error };
  }
}

function versionOf(folder: string): string {
  return /"version"\s*:\s*"([^"]*)"/.exec(readSource(path.join(folder, 'package.json')).text)?.[1] ?? '';
}
