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

/** The map's own spelling of a key that it has with other tags, or else the key as it is. */
export function keyIn(map: ReadonlyMap<string, unknown>, key: string): string {
  if (map.has(key) || !key.includes('***')) return key;
  const plain = withoutTags(key);
  if (plain !== key) return map.has(plain) ? plain : key;
  for (const own of map.keys()) if (own.length > key.length && withoutTags(own) === key) return own;
  return key;
}

/** The same for a key that is being written, which never searches the map. */
export function keyToWrite(map: ReadonlyMap<string, unknown>, key: string): string {
  return mayHoldTag(key) ? keyIn(map, key) : key;
}

/** Escapes the end of each tag, which tells the worker that the secret has to be escaped too. */
export function escapeTags(json: string): string {
  return replaceTags(json, (mask, tag, end) => (mask === '***' && end === '~' ? `${mask}~${tag}\\u007e` : undefined));
}
