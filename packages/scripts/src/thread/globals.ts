import { format, types } from 'node:util';
import vm from 'node:vm';
import { escapeMasks, withoutTags } from '@stepwell/expressions/tags';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import { exactJson } from './json.ts';
import type { Line } from './line.ts';
import type { Answer } from './protocol.ts';

type Realm = Pick<typeof globalThis, 'Error' | 'Promise' | 'JSON' | 'encodeURIComponent'>;
type Members = Record<string, unknown>;

/** Follows `JSON.stringify`, but does not let a collection or a promise pass for an empty object. */
export function toJson(value: unknown): string | undefined {
  return stringifyExact(value, (_, part) => {
    if (typeof part !== 'object') return part;
    if (types.isPromise(part)) throw new TypeError('a promise cannot be passed on as JSON; await it first');
    if (types.isNativeError(part)) return { ...part, name: part.name, message: part.message };
    if (types.isSet(part)) return [...part];
    return types.isMap(part) ? Object.fromEntries(part as Map<string, unknown>) : part;
  });
}

/** Values and errors are made in the script's own realm, so that `instanceof` holds for them. */
function buildG(line: Line, realm: Realm): Members {
  const { Error: OwnError, Promise: OwnPromise } = realm;
  const { parse: ownParse } = realm.JSON;
  const parse = (json: string): unknown => parseExact(json, ownParse);
  const open = ({ json, failure }: Answer, error?: Error): unknown => {
    if (!failure) return json === undefined ? undefined : parse(json);
    const { code, message, isPermanent } = failure;
    throw Object.assign(error ?? new OwnError(message), { code, message }, isPermanent && { retryable: false });
  };
  const blocking = (name: string, args: unknown[]): unknown => open(line.call(name, toJson(args) as string));
  const awaitable = (name: string, args: unknown[]): unknown => {
    // Made now, while the caller's line is on the stack.
    const error = new OwnError();
    const answer = new OwnPromise<Answer>((resolve) => line.callLater(name, toJson(args) as string, resolve));
    return answer.then((given) => open(given, error));
  };

  const g: Members = { input: parse(line.job.inputJson), trigger: parse(line.job.triggerJson) };
  for (const { name, isAsync } of line.job.calls) {
    const parts = name.split('.');
    let owner = g;
    for (const part of parts.slice(0, -1)) {
      owner[part] ??= {};
      owner = owner[part] as Members;
    }
    owner[parts.at(-1) as string] = (...args: unknown[]) => (isAsync ? awaitable : blocking)(name, args);
  }
  return g;
}

/** Fresh globals for one execution. Its timers are added to `timers`. */
export function createGlobals(line: Line, timers: Set<NodeJS.Timeout>): vm.Context {
  const context = vm.createContext();
  const levels = { debug: 'debug', log: 'info', info: 'info', warn: 'warn', error: 'error' } as const;
  const logs = Object.entries(levels).map(([name, level]) => [
    name,
    (...parts: unknown[]) => line.log(level, format(...parts)),
  ]);
  const tracked =
    (set: (callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => NodeJS.Timeout): typeof set =>
    (...args) => {
      const timer = set(...args);
      timers.add(timer);
      return timer;
    };
  const realm: Realm = vm.runInContext('({ Error, Promise, JSON, encodeURIComponent })', context);
  const g = buildG(line, realm);
  Object.assign(realm.JSON, exactJson(realm.JSON));
  const { encodeURIComponent: encodePart } = realm;
  return Object.assign(context, {
    g,
    console: Object.fromEntries(logs),
    btoa: (text: unknown) => Buffer.from(withoutTags(String(text))).toString('base64'),
    encodeURIComponent: (text: string) => escapeMasks(encodePart(text)),
    atob: (base64: unknown) => Buffer.from(atob(String(base64)), 'latin1').toString(),
    crypto: { randomUUID: () => crypto.randomUUID() },
    setTimeout: tracked(setTimeout),
    setInterval: tracked(setInterval),
    ...{ clearTimeout, clearInterval, structuredClone, URL, URLSearchParams, TextEncoder, TextDecoder },
  });
}
