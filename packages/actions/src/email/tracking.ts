import { checkLimit, type Limits, percentEncode } from '@stepwell/expressions';

/** A link in prose ends before the punctuation of its sentence, and keeps the brackets that it opens itself. */
const IN_TEXT = /https?:\/\/(?:[^\s<>"()]|\([^\s<>"()]*\))+/gi;
/** Only what a reader clicks: an image or a style sheet is fetched unasked. */
const ANCHOR = /<a\s[^<>]*>/gi;
const HREF = /(\shref\s*=\s*)(?:"(https?:\/\/[^"]*)"|'(https?:\/\/[^']*)'|(https?:\/\/[^\s>]*))/i;

/** Sends a message's links through `<base>/track/c/<token>?u=<link>`. */
export function trackLinks(
  body: { readonly text?: string; readonly html?: string },
  base: URL,
  token: string,
  limits: Limits,
): { text?: string; html?: string } {
  const tracker = `${base.origin}${base.pathname.replace(/\/$/, '')}/track/c/`;
  let bytes = 0;
  const track = (url: string): string => {
    const tracked = url.startsWith(tracker) ? url : `${tracker}${token}?u=${percentEncode(url)}`;
    bytes += tracked.length;
    checkLimit(limits, 'valueBytes', bytes, 'the text of the tracked links');
    return tracked;
  };
  const inText = (found: string): string => {
    let end = found.length;
    while (".,;:!?']".includes(found.charAt(end - 1))) end -= 1;
    return track(found.slice(0, end)) + found.slice(end);
  };
  const inAnchor = (anchor: string): string =>
    anchor.replace(HREF, (_whole, name, double, single, bare) => {
      const url = String(double ?? single ?? bare).replace(/&(amp|#0*38|#x0*26);/gi, '&');
      return `${name}"${track(url).replaceAll('"', '%22')}"`;
    });
  return { text: body.text?.replace(IN_TEXT, inText), html: body.html?.replace(ANCHOR, inAnchor) };
}
