// Where a response held a secret, its text has `***` and a tag, with which a worker can send the secret back. A tag differs
// from run to run, so it counts for nothing where text is compared or names something.

/** A mask with its tag, as it is written. `open` and `end` are the `~` on either side of the tag. */
export interface Tagged {
  readonly mask: string;
  readonly open: string;
  readonly tag: string;
  readonly end: string;
}

/** Any of the marks may have been escaped for a URL, several times over, and the end for JSON too. */
const PERCENT = '%(?:25){0,7}';
const MASK = String.raw`\*\*\*|(?:${PERCENT}2A){3}`;
const MASKED = new RegExp(MASK);
const TAGGED = new RegExp(
  String.raw`(${MASK})(~|${PERCENT}7E)([\w-]{43})(~|${PERCENT}7E|(?:\\|${PERCENT}5C)+u007e)`,
  'g',
);

export function holdsMask(text: string): boolean {
  return text.includes('***') || (text.includes('2A%') && MASKED.test(text));
}

/** A tag that `replace` gives nothing for stays as it is. */
export function replaceTags(text: string, replace: (tagged: Tagged) => string | undefined): string {
  return holdsMask(text)
    ? text.replace(TAGGED, (written, mask, open, tag, end) => replace({ mask, open, tag, end }) ?? written)
    : text;
}

export function withoutTags(text: string): string {
  return replaceTags(text, ({ mask }) => mask);
}

export const writeTagged = ({ mask, open, tag, end }: Tagged): string => mask + open + tag + end;

/** For text from `encodeURIComponent`, which escapes none of the marks. The mask then tells the worker to escape the secret. */
export function escapeMasks(encoded: string): string {
  return replaceTags(encoded, (tagged) => writeTagged({ ...tagged, mask: tagged.mask.replaceAll('*', '%2A') }));
}

/** Escapes the end of each tag, which tells the worker that the secret has to be escaped too. */
export function escapeTags(json: string): string {
  return replaceTags(json, (tagged) =>
    tagged.mask === '***' && tagged.end === '~' ? writeTagged({ ...tagged, end: '\\u007e' }) : undefined,
  );
}
