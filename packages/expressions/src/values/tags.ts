// Where a response held a secret, its text has `***` and a tag, with which a worker can send the secret back. A tag differs
// from run to run, so it counts for nothing where text is compared or names something.

/** The mask, the tag and its end, as they are or escaped for a URL or for JSON. */
const TAGGED = /(\*\*\*|%2A%2A%2A)~([\w-]{43})(~|(?:\\|%5C)+u007e|%(?:25)*7E)/g;
/** A form, as `URLSearchParams` writes one, escapes `~` and not `*`. */
const IN_FORM = /\*\*\*%7E([\w-]{43})(%7E|(?:%5C)+u007e|%(?:25)+7E)/g;

export function mayHoldMask(text: string): boolean {
  return text.includes('***') || text.includes('%2A%2A%2A');
}

export function mayHoldTag(text: string): boolean {
  return text.includes('***~') || text.includes('%2A~') || text.includes('***%7E');
}

export function replaceTags(
  text: string,
  replace: (mask: string, tag: string, end: string) => string | undefined,
): string {
  if (!mayHoldTag(text)) return text;
  return text
    .replace(TAGGED, (written, mask, tag, end) => replace(mask, tag, end) ?? written)
    .replace(IN_FORM, (written, tag, end) => replace('%2A%2A%2A', tag, end === '%7E' ? '~' : end) ?? written);
}

export function withoutTags(text: string): string {
  return replaceTags(text, (mask) => mask);
}

export function includes(text: string, part: string): boolean {
  return text.includes(part) || withoutTags(text).includes(withoutTags(part));
}

/** For text that `encodeURIComponent` has escaped, which leaves a mask as it is. */
export function escapeMasks(encoded: string): string {
  return replaceTags(encoded, (_, tag, end) => `%2A%2A%2A~${tag}${end}`);
}

/** Escapes the end of each tag, which tells the worker that the secret has to be escaped too. */
export function escapeTags(json: string): string {
  return replaceTags(json, (mask, tag, end) => (mask === '***' && end === '~' ? `${mask}~${tag}\\u007e` : undefined));
}
