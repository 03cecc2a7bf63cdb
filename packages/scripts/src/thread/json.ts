// A script's own `JSON`, which is its only way to read and write a long number.
import { types } from 'node:util';
import { escapeTags } from '@stepwell/expressions/tags';
import { findLongNumbers, parseExact, stringifyExact } from '@stepwell/sdk/json';

type Members = Record<string, unknown>;
type Visitor = (this: unknown, key: string, part: unknown, context?: { source?: string }) => unknown;

const hasMembers = (part: unknown): part is Members =>
  Array.isArray(part) || Object.prototype.toString.call(part) === '[object Object]';

/** Walks a parsed value as `JSON.parse` does with a reviver. */
function revived(holder: Members, key: string, revive: Visitor): unknown {
  const part = holder[key];
  if (!hasMembers(part)) return revive.call(holder, key, part, { source: stringifyExact(part) });
  for (const name of Object.keys(part)) {
    const value = revived(part, name, revive);
    if (value === undefined) delete part[name];
    else Object.defineProperty(part, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return revive.call(holder, key, part, {});
}

/** A replacer that does what a list of keys does. A proxy keeps the list's order, also for keys that are numbers. */
function picking(list: readonly unknown[]): Visitor {
  const keys = [...new Set(list.map(String))];
  const shown = { ownKeys: () => keys, getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }) };
  return (_, part) =>
    typeof part !== 'object' || part === null || Array.isArray(part) || types.isBoxedPrimitive(part)
      ? part
      : new Proxy({}, { ...shown, get: (_target, key) => Reflect.get(part, key) });
}

export function exactJson({ parse, stringify }: JSON): Record<'parse' | 'stringify', unknown> {
  return {
    parse(given: unknown, revive?: Visitor): unknown {
      const json = String(given);
      if (findLongNumbers(json).next().done) return parse(json, revive);
      const value = parseExact(json, parse);
      return typeof revive === 'function' ? revived({ '': value }, '', revive) : value;
    },
    stringify(value: unknown, replace?: Visitor | unknown[], indent?: number | string): string | undefined {
      const visit = Array.isArray(replace) ? picking(replace) : typeof replace === 'function' ? replace : null;
      const json = stringifyExact(value, visit, indent, stringify);
      return json && escapeTags(json);
    },
  };
}
