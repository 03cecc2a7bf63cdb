// Has Node evaluate an instance from its text, whatever is on the disk by then.
import fs from 'node:fs';
import { register } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { callingBack, withLinkedRequire } from './bridge.ts';
import type { Served } from './hooks.ts';
import type { Exports, Instance } from './instance.ts';
import { readCode, readSyntax } from './syntax.ts';

/** Evaluate an instance that is not native, or that is required. */
export interface Others {
  importNow(instance: Instance): Exports;
  requireNow(instance: Instance): unknown;
}

const sent = new WeakSet<Instance>();
let port: MessagePort | undefined;

export async function importNative(instance: Instance, { importNow, requireNow }: Others): Promise<Exports> {
  // The hooks take a thread, which a module that stands alone and is unchanged does not need.
  if (port || instance.links.size > 0 || !isOnDisk(instance)) {
    const lexer = await import('cjs-module-lexer');
    await lexer.init();
    const served = new Set([instance]);
    for (const one of served) {
      if (sent.has(one)) continue;
      sent.add(one);
      if (one.isNative) for (const link of one.links.values()) served.add(link);
      const source = one.isNative
        ? `${withLinkedRequire(one, requireNow)}${noteLoaded(one)}`
        : standIn(
            callingBack(() => importNow(one)),
            namesOf(one, lexer.parse),
          );
      const links = new Map(Array.from(one.links, ([specifier, { url }]) => [specifier, url]));
      port ??= startHooks();
      port.postMessage([one.url, { source, links } satisfies Served]);
    }
  }
  return import(instance.url);
}

/** Text that the lexer has refused is left as it is, so that its syntax error stays its own. */
const noteLoaded = (instance: Instance): string =>
  instance.source.syntax.isWhole ? `\n;${callingBack(() => Object.assign(instance, { hasLoaded: true }))}` : '';

function isOnDisk({ path, source }: Instance): boolean {
  return fs.existsSync(path) && readCode(path) === source.text;
}

function startHooks(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  register('./module-hooks.js', import.meta.url, { data: port2, transferList: [port2] });
  return port1;
}

type Names = { readonly exports: readonly string[]; readonly reexports: readonly string[] };

/** The names that an ES module can import from it. For CommonJS they are found as Node finds them, also in packages. */
function namesOf(instance: Instance, parseCommonJs: (text: string) => Names): string[] {
  const names = new Set<string>();
  const owners = new Map<string, Instance | undefined>([[instance.path, instance]]);
  for (const [path, owner] of owners) {
    if (/\.(json|node)$/.test(path)) continue;
    const text = owner?.source.text ?? readCode(path);
    const { isModule, exported, reexported } = owner?.source.syntax ?? readSyntax(text);
    const found = isModule ? { exports: exported, reexports: reexported } : unlessBroken(() => parseCommonJs(text));
    for (const name of found.exports) names.add(name);
    for (const specifier of found.reexports) {
      const link = owner?.links.get(specifier);
      const next = link?.path ?? instance.resolve?.(specifier, path, !isModule);
      if (next && !owners.has(next)) owners.set(next, link);
    }
  }
  return [...names];
}

/** Its evaluation reports the fault, if anything imports it. */
function unlessBroken(parse: () => Names): Names {
  try {
    return parse();
  } catch {
    return { exports: [], reexports: [] };
  }
}

/** As in Node, a getter that throws leaves its name undefined. */
function standIn(all: string, names: readonly string[]): string {
  const quoted = [...new Set(['default', ...names])].map((name) => JSON.stringify(name));
  const lines = quoted.map(
    (name, at) => `let _${at}; try { _${at} = all[${name}]; } catch {} export { _${at} as ${name} };`,
  );
  return [`const all = ${all};`, ...lines].join('\n');
}
