// Lets generated code call back into the worker.
import { createRequire } from 'node:module';
import type { Instance } from './instance.ts';
import { replaceSpans } from './syntax.ts';

const BRIDGE = 'stepwell.bridge';
const callbacks: (() => unknown)[] = [];

/** An expression whose value is what `callback` then gives. */
export function callingBack(callback: () => unknown): string {
  Reflect.set(globalThis, Symbol.for(BRIDGE), callbacks);
  return `globalThis[Symbol.for('${BRIDGE}')][${callbacks.push(callback) - 1}]()`;
}

/** The module's text, in which a `require` that it makes for itself gives the linked instances. Node's would read the disk. */
export function withLinkedRequire(instance: Instance, requireNow: (link: Instance) => unknown): string {
  const { text, syntax } = instance.source;
  if (syntax.requireMakers.length === 0 || instance.links.size === 0) return text;
  const ofNode = createRequire(instance.path);
  const linked = (specifier: string): unknown => {
    const link = instance.linkOf(specifier);
    return link ? requireNow(link) : ofNode(specifier);
  };
  return replaceSpans(
    text,
    syntax.requireMakers,
    callingBack(() => Object.assign(linked, ofNode)),
  );
}
