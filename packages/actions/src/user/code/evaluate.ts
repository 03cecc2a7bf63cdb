// Evaluates instances. Each import of the workspace's own code gets the linked instance, and never reads the disk.
import { createRequire } from 'node:module';
import type { createJiti, Jiti, JitiOptions, ModuleCache } from 'jiti';
import { messageOf } from '../../errors.ts';
import { callingBack, withLinkedRequire } from './bridge.ts';
import type { Exports, Instance } from './instance.ts';
import { importNative } from './native.ts';
import { replaceSpans } from './syntax.ts';

interface Evaluation {
  /** As far as they are set. */
  exports(): unknown;
  /** Present until a module that may await has ended. */
  pending?: Promise<unknown>;
  /** The imports that it is waiting for. */
  readonly awaited: Set<Evaluation>;
}

const evaluations = new WeakMap<Instance, Evaluation>();
/** Keeps the packages that jiti has had to transpile, so that each is evaluated once. */
const cache: ModuleCache = {};
let jiti: { createJiti: typeof createJiti };

/** Gives the exports of an action's file. */
export async function evaluate(instance: Instance): Promise<Exports> {
  const needsJiti = ({ isNative, source }: Instance): boolean => !isNative || source.syntax.requireMakers.length > 0;
  if ([...instance.reach()].some(needsJiti)) jiti ??= await import('jiti');
  if (instance.source.error) throw instance.source.error;
  if (instance.isNative) return importNative(instance, { importNow, requireNow });
  const evaluation = begin(instance, true);
  await evaluation.pending;
  return Object(evaluation.exports());
}

/** What an `import` sees of a module, where CommonJS and JSON are the default export. No getter runs before it is read. */
function asImported({ path, source }: Instance, exports: unknown): Exports {
  if (source.syntax.isModule || path.endsWith('.mjs')) return exports as Exports;
  const members = Object.keys(Object(exports)).map((name) => [
    name,
    { enumerable: true, get: () => Object(exports)[name] },
  ]);
  return Object.create(null, { ...Object.fromEntries(members), default: { enumerable: true, value: exports } });
}

const requireNow = (instance: Instance): unknown => begin(instance, false).exports();
const importNow = (instance: Instance): Exports => asImported(instance, requireNow(instance));

async function importLater(instance: Instance, importer: Evaluation): Promise<Exports> {
  if (instance.isNative) return importNative(instance, { importNow, requireNow });
  const evaluation = begin(instance, instance.source.syntax.isModule);
  if (evaluation.pending && !isWaitingFor(evaluation, importer)) {
    importer.awaited.add(evaluation);
    await evaluation.pending;
    importer.awaited.delete(evaluation);
  }
  return asImported(instance, evaluation.exports());
}

/** Only a real cycle counts. The links also hold imports of types, and late ones, for which nothing waits. */
function isWaitingFor(evaluation: Evaluation, importer: Evaluation): boolean {
  const reached = new Set([evaluation]);
  for (const { awaited, pending } of reached) for (const one of pending ? awaited : []) reached.add(one);
  return importer.pending !== undefined && reached.has(importer);
}

function begin(instance: Instance, mayAwait: boolean): Evaluation {
  const begun = evaluations.get(instance);
  if (begun) return begun;
  const evaluation: Evaluation = { exports: () => ({}), awaited: new Set() };
  evaluations.set(instance, evaluation);
  const fail = (error: unknown): void => {
    evaluation.exports = () => {
      throw error;
    };
  };
  if (mayAwait) {
    // Not at once, so that `pending` is set by the time that a cycle comes back here.
    evaluation.pending = Promise.resolve()
      .then(() => run(instance, evaluation, true))
      .then(() => Object.assign(instance, { hasLoaded: true }), fail)
      .finally(() => delete evaluation.pending);
    return evaluation;
  }
  try {
    run(instance, evaluation, false);
    instance.hasLoaded = true;
  } catch (error) {
    fail(error);
  }
  return evaluation;
}

function run(instance: Instance, evaluation: Evaluation, mayAwait: boolean): unknown {
  const { path, source } = instance;
  if (source.error) throw source.error;
  if (path.endsWith('.json')) {
    const value = parseJson(instance);
    evaluation.exports = () => value;
    return value;
  }
  let module: ModuleCache[string] | undefined;
  evaluation.exports = () => (module ?? cache[path])?.exports;
  try {
    const options = { filename: path, async: mayAwait, cache, forceTranspile: true };
    return loaderFor(instance, evaluation, mayAwait).evalModule(withLinkedRequire(instance, requireNow), options);
  } finally {
    // Another version's instance has the same path.
    module = cache[path];
    delete cache[path];
  }
}

function parseJson({ path, source }: Instance): unknown {
  try {
    return JSON.parse(source.text);
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

type Load = (specifier: string, ...more: unknown[]) => unknown;

/** Gives the module its own `require` and `jitiImport`, which is what jiti turns `import` into. Packages keep jiti's. */
function loaderFor(instance: Instance, evaluation: Evaluation, mayAwait: boolean): Jiti {
  const { path, source } = instance;
  const { isModule, importCalls } = source.syntax;
  const linking =
    (usual: Load, load: (link: Instance, specifier: string) => unknown): Load =>
    (specifier, ...more) => {
      const link = instance.linkOf(specifier);
      return link ? load(link, specifier) : usual(specifier, ...more);
    };
  // Where a module may not await, its `import` statements have become calls of `require`.
  const now = (link: Instance, specifier: string): unknown =>
    isModule && !instance.requires(specifier) ? importNow(link) : requireNow(link);
  const isPlain = !isModule && !mayAwait && /\.c?js$/.test(path);
  const ofNode = isPlain ? createRequire(path) : undefined;
  const loaders = callingBack(() => (require: Load, jitiImport: Load) => [
    Object.assign(linking(ofNode ?? require, now), ofNode ?? require),
    linking(jitiImport, (link) => importLater(link, evaluation)),
  ]);
  // With its own cache, jiti gives a CommonJS package a default export only for the first module that imports it.
  const options = { fsCache: false, moduleCache: false, interopDefault: false };
  const usual = jiti.createJiti(path, options);
  const transform: JitiOptions['transform'] = (file) => {
    if (file.filename !== path) return { code: usual.transform(file) };
    const body = isPlain
      ? replaceSpans(source.text, importCalls, 'jitiImport').replace(/^#!/, '//')
      : usual.transform(file);
    const head = `return (${mayAwait ? 'async ' : ''}function (require, jitiImport) {`;
    return { code: `${head}${body}\n}).apply(exports, ${loaders}(require, jitiImport));` };
  };
  return jiti.createJiti(path, { ...options, transform });
}
