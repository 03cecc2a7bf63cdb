import { holdsMask, type Value, type ValueMap } from '@stepwell/expressions';
import { PAGES_ARGUMENT, type Paging } from '@stepwell/language';
import { invalidArguments } from '../../errors.ts';
import { basicAuthorization, FOR_ANY_ORIGIN } from '../credentials.ts';
import { toPlace } from './place.ts';

/**
 * Gives the arguments of the page that a step has come to, with what reading its response takes. The expressions come from
 * the Program alone, so arguments that are computed from data cannot bring any.
 */
export function pageRequest(given: ValueMap, paging: Paging | undefined): ValueMap {
  const stored = given.get(PAGES_ARGUMENT);
  if (stored === undefined) return given;
  if (!paging || !(stored instanceof Map))
    throw invalidArguments(`there is no argument "${PAGES_ARGUMENT}"; it goes beside "call"`);
  const { url, path, ...place } = toPlace(stored.get('place'));
  const home = given.get('url') ?? null;
  const page = new Map(stored)
    .set('place', new Map(Object.entries(place)))
    .set('paging', JSON.stringify(paging))
    .set('home', place.isAbroad ? null : home);
  const args = new Map(given).set(PAGES_ARGUMENT, page);
  if (url === undefined && path === undefined) return args;

  args.delete('query');
  const own = given.get('headers');
  const headers = own instanceof Map ? [...own] : [];
  if (place.isAbroad)
    return args.set('url', url ?? null).set('headers', new Map(headers.filter(([name]) => FOR_ANY_ORIGIN.test(name))));
  const signIn = URL.canParse(String(home)) ? basicAuthorization(new URL(String(home))) : undefined;
  const hasOwn = headers.some(([name]) => name.toLowerCase() === 'authorization');
  if (signIn && !hasOwn) args.set('headers', new Map<string, Value>(headers).set('authorization', signIn));
  return args.set('url', url ?? resolve(path ?? '', String(home)));
}

/** `path` is as `linkFrom` writes it. */
function resolve(path: string, home: string): string {
  if (!holdsMask(home)) return new URL(path, home).href;
  // A seal may stand for the origin, and would not survive being parsed.
  const bare = home.replace(/[?#].*/s, '');
  if (path.startsWith('?')) return bare + path;
  const isOrigin = /^[^/]*(\/\/)?[^/]*$/.test(bare);
  return `${isOrigin ? `${bare}/` : bare.slice(0, bare.lastIndexOf('/') + 1)}${path}`;
}
