// The link from one page to the next.
import { shorten, type ValueMap } from '@stepwell/expressions';
import LinkHeader from 'http-link-header';
import { ActionError, messageOf, permanentError } from '../../errors.ts';
import { escapeBytes } from '../request.ts';
import type { Place } from './place.ts';

/** The URLs of a response's Link header, by their relation. */
export function linksIn(headers: ValueMap): ValueMap {
  try {
    const { refs } = LinkHeader.parse([headers.get('link') ?? []].flat().join(', '));
    return new Map(refs.toReversed().flatMap(({ rel, uri }) => (rel ? [[rel.toLowerCase(), escapeBytes(uri)]] : [])));
  } catch (error) {
    throw new ActionError({ code: 'invalid_response', message: `the Link header cannot be read: ${messageOf(error)}` });
  }
}

/** Leaves out all that the two have in common. */
function relativeTo(home: URL, { pathname, search }: URL): string {
  if (pathname === home.pathname) return search || '?';
  const [from, to] = [home.pathname.split('/').slice(0, -1), pathname.split('/')];
  let shared = 0;
  while (shared < Math.min(from.length, to.length - 1) && from[shared] === to[shared]) shared += 1;
  return `./${'../'.repeat(from.length - shared)}${to.slice(shared).join('/')}${search}`;
}

/**
 * `base` gave the response, and `home` is the step's own URL while it still gets the credentials. A whole link is kept as it came,
 * and a relative one without any part of `home`, because masking would not know a secret that has been cut or rewritten.
 */
export function linkFrom(link: string, base: string, home: URL | undefined): Pick<Place, 'url' | 'path' | 'isAbroad'> {
  const next = URL.canParse(link, base) ? new URL(link, base) : undefined;
  if (next?.protocol !== 'http:' && next?.protocol !== 'https:')
    throw permanentError('invalid_response', `the next link is no HTTP address: ${shorten(link, 100)}`);
  const isWhole = URL.canParse(link);
  if (next.origin !== home?.origin) return { url: isWhole ? link : next.href, isAbroad: true };
  return isWhole ? { url: link } : { path: relativeTo(home, next) };
}
