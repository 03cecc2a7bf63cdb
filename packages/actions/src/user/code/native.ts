// Has Node evaluate an instance from its text, whatever is on the disk by then.
import fs from 'node:fs';
import { register } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { Served } from './hooks.ts';
import type { Exports, Instance } from './instance.ts';

/** Where a stand-in finds the exports of the module that it stands for. */
const BRIDGE = 'stepwell.exports';

const sent = new WeakSet<Instance>();
const bridged = new Map<string, () => Exports>();
let port: MessagePort | undefined;

/** `exportsOf` evaluates an imported instance that is not native. */
export async function importNative(instance: Instance, exportsOf: (other: Instance) => Exports): Promise<Exports> {
  // The hooks take a thread, which a module that stands alone and is unchanged does not need.
  if (port || instance.links.size > 0 || !isOnDisk(instance)) {
    const lexer = await import('cjs-module-lexer');
    await lexer.init();
    const served = new Set([instance]);
    for (const one of served) {
      if (sent.has(one)) continue;
      sent.add(one);
      if (one.isNative) for (const link of one.links.values()) served.add(link);
      else bridged.set(one.url, () => exportsOf(one));
      const source = one.isNative ? one.source.text : standIn(one, namesOf(one, lexer.parse));
      const links = new Map(Array.from(one.links, ([specifier, { url }]) => [specifier, url]));
      port ??= startHooks();
      port.postMessage([one.url, { source, links } satisfies Served]);
    }
  }
  return import(instance.url);
}

function isOnDisk({ path, source }: Instance): boolean {
  return fs.existsSync(path) && fs.readFileSync(path, 'utf8') === source.text;
}

function startHooks(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  register('./module-hooks.js', import.meta.url, { data: port2, transferList: [port2] });
  Reflect.set(globalThis, Symbol.for(BRIDGE), bridged);
  return port1;
}

type ParseCommonJs = (text: string) => { exports: string[]; reexports: string[] };

/** The names that an ES module can import from it. For CommonJS they are found as Node finds them. */
function namesOf(instance: Instance, parse: ParseCommonJs): string[] {
  const names = new Set<string>();
  const owners = new Set([instance]);
  for (const { path, source, links } of owners) {
    const { isModule, exported, reexported } = source.syntax;
    const found =
      isModule || path.endsWith('.json') ? { exports: exported, reexports: reexported } : parse(source.text);
    for (const name of found.exports) names.add(name);
    for (const specifier of found.reexports) owners.add(links.get(specifier) ?? instance);
  }
  return [...names];
}

function standIn({ url }: Instance, names: readonly string[]): string {
  const quoted = [...new Set(['default', ...names])].map((name) => JSON.stringify(name));
  return [
    `const all = globalThis[Symbol.for('${BRIDGE}')].get(${JSON.stringify(url)})();`,
    ...quoted.map((name, at) => `const _${at} = all[${name}]; export { _${at} as ${name} };`),
  ].join('\n');
}
