import { setImmediate as nextTurn } from 'node:timers/promises';
import { ActionError } from '../../errors.ts';
import { evaluate } from './evaluate.ts';
import { type Exports, Instance, isComputed } from './instance.ts';
import type { Source, Sources } from './sources.ts';

const loads = new WeakMap<Instance, Promise<Exports>>();
const failed = new WeakSet<Instance>();

/** All of the workspace's code at one time. */
export class Version {
  readonly #instances = new Map<string, Instance>();

  /** A module that is the same as in an earlier version, with all that it imports, keeps its instance, and so its connections and caches. */
  constructor(
    readonly sources: Sources,
    ...earlier: readonly Version[]
  ) {
    const native = nativePaths(sources);
    const kept = new Map(earlier.flatMap((version) => [...version.#unchangedIn(sources, native)]));
    // An instance can stay only together with those that it imports.
    const isStale = ([key, link]: [string, Instance]): boolean => !isComputed(key) && kept.get(link.path) !== link;
    for (let size = -1; size !== kept.size; ) {
      size = kept.size;
      for (const [path, { links }] of kept) if ([...links].some(isStale)) kept.delete(path);
    }
    for (const [path, source] of sources.files)
      this.#instances.set(path, kept.get(path) ?? new Instance(path, source, native.has(path), sources.resolve));
    for (const [path, { source, links }] of this.#instances) {
      if (kept.has(path)) continue;
      for (const [specifier, link] of source.links) links.set(specifier, this.#instances.get(link) as Instance);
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
      evaluate(instance).catch(async (error: unknown) => {
        failed.add(instance);
        throw new ActionError({
          code: 'action',
          message: `${instance.path} cannot be loaded: ${withoutQueries(error)}${await placeOf(error, instance)}`,
        });
      });
    loads.set(instance, loading);
    return loading;
  }

  #unchangedIn(sources: Sources, native: ReadonlySet<string>): Map<string, Instance> {
    const entries = [...this.sources.actions.keys()].flatMap((module) => this.instanceOf(module) ?? []);
    const kept = new Map(
      entries.flatMap((one) => Array.from(one.reach(), (instance) => [instance.path, instance] as const)),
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
    // A failure stays with its instance, and with those that import it.
    const sound = new Set(entries.flatMap((one) => (failed.has(one) ? [] : [...one.reach(true)])));
    for (const entry of entries.filter((one) => failed.has(one)))
      for (const one of entry.reach(true))
        if (one === entry || !(sound.has(one) || one.hasLoaded)) kept.delete(one.path);
    return kept;
  }
}

const withoutQueries = (error: unknown): string => String(error).replace(/\?stepwell=\d+/g, '');

/** Node does not say which of the modules that it was loading has a syntax error. */
async function placeOf(error: unknown, entry: Instance): Promise<string> {
  if (!(error instanceof SyntaxError) || error.message.includes('export named')) return '';
  const jiti = (await import('jiti')).createJiti(entry.path, { fsCache: false });
  for (const { path, source, isNative } of entry.reach(true)) {
    await nextTurn();
    const code = isNative ? jiti.transform({ filename: path, source: source.text, async: true }) : '';
    const line = /^exports\.__JITI_ERROR__ = .*?"line":(\d+)/.exec(code)?.[1];
    if (line) return `, at ${path}:${line}`;
  }
  return '';
}

const isSame = (one: Source, other: Source | undefined): boolean =>
  one.text === other?.text && !one.error && String([...one.links]) === String([...other.links]);

/** Every `.mjs` file, and each `.js` module that Node meets from there, or may meet and could evaluate. */
function nativePaths({ files }: Sources): Set<string> {
  const native = new Set([...files.keys()].filter((path) => path.endsWith('.mjs') && !files.get(path)?.error));
  for (const isSure of [true, false]) {
    for (const path of native) {
      for (const [key, link] of files.get(path)?.links ?? []) {
        const { isModule, needsCommonJs } = (files.get(link) as Source).syntax;
        if (link.endsWith('.js') && isModule && (isSure ? !isComputed(key) : !needsCommonJs)) native.add(link);
      }
    }
  }
  return native;
}
