import { createRequire } from 'node:module';
import { ActionError } from '../../errors.ts';
import { evaluate } from './evaluate.ts';
import { type Exports, Instance } from './instance.ts';
import type { Source, Sources } from './sources.ts';

const loads = new WeakMap<Instance, Promise<Exports>>();
const failed = new WeakSet<Instance>();

/** All of the workspace's code at one time. */
export class Version {
  readonly #instances = new Map<string, Instance>();

  /** A module that is the same as in `before`, with all that it imports, keeps its instance, and so its connections and caches. */
  constructor(
    readonly sources: Sources,
    before?: Version,
  ) {
    const native = nativePaths(sources);
    const kept = before ? before.#unchangedIn(sources, native) : new Map<string, Instance>();
    for (const [path, source] of sources.files)
      this.#instances.set(path, kept.get(path) ?? new Instance(path, source, native.has(path), sources.resolve));
    for (const [path, { source, links }] of this.#instances) {
      if (kept.has(path)) continue;
      for (const [specifier, link] of source.links) links.set(specifier, this.#instances.get(link) as Instance);
      // An ES module that has made a `require` of its own loads through this cache.
      if (before) delete createRequire(path).cache[path];
    }
  }

  instanceOf(module: string): Instance | undefined {
    return this.#instances.get(this.sources.actions.get(module) ?? '');
  }

  /** The exports of an action's file, or undefined if it has none of that name. */
  load(module: string): Promise<Exports> | undefined {
    const instance = this.instanceOf(module);
    if (!instance) return undefined;
    const loading =
      loads.get(instance) ??
      evaluate(instance).catch((error: unknown) => {
        failed.add(instance);
        throw new ActionError({
          code: 'action',
          message: `${instance.path} cannot be loaded: ${withoutQueries(error)}`,
        });
      });
    loads.set(instance, loading);
    return loading;
  }

  #unchangedIn(sources: Sources, native: ReadonlySet<string>): Map<string, Instance> {
    // A failure stays with its instance, and it is not known which of an action's imports it came from.
    const sound = [...this.sources.actions.keys()]
      .flatMap((module) => this.instanceOf(module) ?? [])
      .filter((one) => !failed.has(one));
    const kept = new Map(
      sound.flatMap((one) => Array.from(one.reach(), (instance) => [instance.path, instance] as const)),
    );
    const importers = new Map<string, string[]>(Array.from(kept.keys(), (path) => [path, []]));
    const changed = new Set<string>();
    for (const [path, { source, isNative }] of kept) {
      for (const link of source.links.values()) importers.get(link)?.push(path);
      if (!isSame(source, sources.files.get(path)) || isNative !== native.has(path)) changed.add(path);
    }
    for (const path of changed) {
      kept.delete(path);
      for (const importer of importers.get(path) ?? []) changed.add(importer);
    }
    return kept;
  }
}

const withoutQueries = (error: unknown): string => String(error).replace(/\?stepwell=\d+/g, '');

const isSame = (one: Source, other: Source | undefined): boolean =>
  one.text === other?.text && !one.error && String([...one.links]) === String([...other.links]);

/** Every `.mjs` file, and each `.js` module that Node meets from there. */
function nativePaths({ files }: Sources): Set<string> {
  const native = new Set([...files.keys()].filter((path) => path.endsWith('.mjs') && !files.get(path)?.error));
  for (const path of native) {
    for (const link of files.get(path)?.links.values() ?? [])
      if (link.endsWith('.js') && files.get(link)?.syntax.isModule) native.add(link);
  }
  return native;
}
