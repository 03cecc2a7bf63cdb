// Evaluates instances. Each import of the workspace's own code gets the linked instance, and never reads the disk.
import { pathToFileURL } from 'node:url';
import type { createJiti } from 'jiti';
import type { Exports, Instance } from './instance.ts';
import { importNative } from './native.ts';

interface Evaluation {
  /** As far as they are set. */
  exports(): unknown;
  /** Present until a module that may await has ended. */
  pending?: Promise<unknown>;
}

type ModuleCache = NonNullable<NonNullable<Parameters<ReturnType<typeof createJiti>['evalModule']>[1]>['cache']>;

const evaluations = new WeakMap<Instance, Evaluation>();
let jiti: { createJiti: typeof createJiti };

/** Gives the exports of an action's file. */
export async function evaluate(instance: Instance): Promise<Exports> {
  const reached = [...instance.reach()];
  if (reached.some(({ isNative }) => !isNative)) jiti ??= await import('jiti');
  if (instance.source.error) throw instance.source.error;
  if (instance.isNative) return importNative(instance, importNow);
  const evaluation = begin(instance, true);
  await evaluation.pending;
  return Object(evaluation.exports());
}

/** What an `import` sees of a module, where CommonJS and JSON are the default export. */
function asImported({ path, source }: Instance, exports: unknown): Exports {
  if (source.syntax.isModule || path.endsWith('.mjs')) return exports as Exports;
  return { ...Object(exports), default: exports };
}

const importNow = (instance: Instance): Exports => asImported(instance, begin(instance, false).exports());

async function importLater(instance: Instance, importer: Instance): Promise<Exports> {
  if (instance.isNative) return importNative(instance, importNow);
  const isBegun = evaluations.has(instance);
  const evaluation = begin(instance, instance.source.syntax.isModule);
  // In a cycle, the module that began first is waiting for its importer.
  if (!(isBegun && evaluation.pending && instance.reach().has(importer) && isEvaluating(importer)))
    await evaluation.pending;
  return asImported(instance, evaluation.exports());
}

const isEvaluating = (instance: Instance): boolean => evaluations.get(instance)?.pending !== undefined;

function begin(instance: Instance, mayAwait: boolean): Evaluation {
  const begun = evaluations.get(instance);
  if (begun) return begun;
  const { path, source } = instance;
  const cache: ModuleCache = {};
  const evaluation: Evaluation = { exports: () => cache[path]?.exports };
  evaluations.set(instance, evaluation);
  const fail = (error: unknown): void => {
    evaluation.exports = () => {
      throw error;
    };
  };
  const run = (): unknown => {
    if (source.error) throw source.error;
    if (!path.endsWith('.json'))
      return loaderFor(instance, mayAwait).evalModule(source.text, {
        filename: path,
        async: mayAwait,
        cache,
        forceTranspile: true,
      });
    const value: unknown = JSON.parse(source.text);
    evaluation.exports = () => value;
    return value;
  };
  if (mayAwait) {
    // Not at once, so that `pending` is set by the time that a cycle comes back here.
    evaluation.pending = Promise.resolve()
      .then(run)
      .catch(fail)
      .finally(() => delete evaluation.pending);
    return evaluation;
  }
  try {
    run();
  } catch (error) {
    fail(error);
  }
  return evaluation;
}

function loaderFor(instance: Instance, mayAwait: boolean): ReturnType<typeof createJiti> {
  const { path, links, source } = instance;
  const { isModule, hasImportCalls, imported, required, computed } = source.syntax;
  const isRequired = (specifier: string): boolean =>
    required.includes(specifier) || (!imported.includes(specifier) && computed.every((one) => one.isRequired));
  const linkOf = (specifier: string): Instance | undefined => {
    if (links.has(specifier) || computed.length === 0) return links.get(specifier);
    const file = instance.resolve?.(specifier, path, isRequired(specifier));
    return file === undefined ? undefined : links.get(pathToFileURL(file).href);
  };
  const exportsFor = (specifier: string): unknown => {
    const link = linkOf(specifier) as Instance;
    if (isRequired(specifier)) return begin(link, false).exports();
    // Where a module may not await, its `import` statements have become calls of `require`.
    return isModule && !mayAwait ? importNow(link) : importLater(link, instance);
  };
  const virtualModules = new Proxy(
    {},
    {
      has: (_, specifier) => linkOf(String(specifier)) !== undefined,
      get: (_, specifier) => exportsFor(String(specifier)),
    },
  );
  const isPlain = !isModule && !hasImportCalls && path.endsWith('js');
  return jiti.createJiti(path, {
    // With its cache, jiti gives a CommonJS package a default export only for the first module that imports it.
    ...{ fsCache: false, moduleCache: false, interopDefault: false, virtualModules },
    ...(isPlain && { transform: ({ source: code }) => ({ code }) }),
  });
}
