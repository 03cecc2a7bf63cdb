// Where a response held a secret, its text has `***` and a tag, with which a worker can send the secret back. A tag differs
// from run to run, so it counts for nothing where text is compared or names something.

/** The mask, the tag and its end, as they are or escaped for a URL or for JSON. */
const TAGGED = /(\*\*\*|%2A%2A%2A)~([\w-]{43})(~|(?:\\|%5C)+u007e|%(?:25)*7E)/g;

export function mayHoldTag(text: string): boolean {
  return text.includes('***~') || text.includes('%2A~');
}

export function replaceTags(
  text: string,
  replace: (mask: string, tag: string, end: string) => string | undefined,
): string {
  return mayHoldTag(text)
    ? text.replace(TAGGED, (written, mask, tag, end) => replace(mask, tag, end) ?? written)
    : text;
}

export function withoutTags(text: string): string {
  return replaceTags(text, (mask) => mask);
}

/** Escapes the end of each tag, which tells the worker that the secret has to be escaped too. */
export function escapeTags(json: string): string {
  return replaceTags(json, (mask, tag, end) => (end === '~' ? `${mask}~${tag}\\u007e` : undefined));
}
