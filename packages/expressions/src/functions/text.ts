import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { parseJson } from '../values/codec.ts';
import { checkListLength, checkLists } from '../values/size.ts';
import { withoutTags } from '../values/tags.ts';
import { checkTextLength, joinText, percentEncode, toJson, toText } from '../values/text.ts';
import { computing, described, type PublicLibrary } from './define.ts';

function split(text: string, separator: string, limits: Limits): string[] {
  if (separator === '') checkListLength(text.length, limits);
  const parts = separator === '' ? [...text] : text.split(separator, limits.listElements + 1);
  checkListLength(parts.length, limits);
  return parts;
}

function findAll(text: string, sought: string, limits: Limits): number[] {
  if (sought === '') throw new ValueError('text.findAll cannot look for empty text');
  const offsets: number[] = [];
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length)) {
    checkListLength(offsets.push(at), limits);
  }
  return offsets;
}

function urlEncode(text: string | number, limits: Limits): string {
  checkTextLength(Buffer.byteLength(String(text)) * 3, limits);
  return percentEncode(String(text));
}

function urlDecode(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw new ValueError('text.urlDecode got a "%" that does not start a UTF-8 character');
  }
}

function base64Decode(text: string): string {
  if (!/^[\w+/\s-]*={0,2}\s*$/.test(text)) throw new ValueError('base64.decode got text that is not Base64');
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.from(text, 'base64'));
  } catch {
    throw new ValueError('base64.decode got bytes that are not UTF-8 text');
  }
}

/** An expression cannot reach a file's bytes, so text stands for its own UTF-8. */
const asUtf8 = computing(['text', 'text?'], ([text, charset = 'utf-8']) => {
  if (!/^utf-?8$/i.test(charset)) throw new ValueError(`the only charset is UTF-8, not "${charset}"`);
  return text;
});

function pad(text: string | number, length: number, filler: string, limits: Limits): string {
  checkTextLength(length, limits);
  return String(text).padStart(length, filler);
}

export const TEXT_FUNCTIONS: PublicLibrary = {
  'json.decode': described(
    'json',
    'The value',
    computing(['text'], ([json], { limits }) => checkLists(parseJson(json), limits)),
  ),
  'json.encode': described(
    'value',
    'Compact JSON',
    computing(['any'], ([value], { limits }) => toJson(value, limits)),
  ),
  'base64.encode': described(
    'text',
    "Base64 of the text's UTF-8",
    computing(['text'], ([text]) => Buffer.from(withoutTags(text)).toString('base64')),
  ),
  'base64.decode': described(
    'base64',
    'The text, which must be UTF-8',
    computing(['text'], ([text]) => base64Decode(text)),
  ),
  'text.encode': described(
    'text, charset',
    'The text itself, which stands for its UTF-8. There is no other charset',
    asUtf8,
  ),
  'text.decode': described('text, charset', 'The text itself, as for `text.encode`', asUtf8),
  'text.from': described(
    'value',
    'The value as text',
    computing(['any'], ([value], { limits }) => toText(value, limits)),
  ),
  'text.contains': described(
    'text, part',
    'Whether the part is anywhere in it',
    computing(['text', 'text'], ([text, part]) => withoutTags(text).includes(withoutTags(part))),
  ),
  'text.startsWith': described(
    'text, part',
    'Whether it starts with the part',
    computing(['text', 'text'], ([text, part]) => withoutTags(text).startsWith(withoutTags(part))),
  ),
  'text.endsWith': described(
    'text, part',
    'Whether it ends with the part',
    computing(['text', 'text'], ([text, part]) => withoutTags(text).endsWith(withoutTags(part))),
  ),
  'text.findAll': described(
    'text, part',
    'Where each occurrence starts',
    computing(['text', 'text'], ([text, part], { limits }) => findAll(text, part, limits)),
  ),
  'text.join': described(
    'list, separator',
    'The elements as one text',
    computing(['list', 'text'], ([list, separator], { limits }) => joinText(list, separator, limits)),
  ),
  'text.split': described(
    'text, separator',
    'A list of the parts',
    computing(['text', 'text'], ([text, separator], { limits }) => split(text, separator, limits)),
  ),
  'text.substring': described(
    'text, start, end',
    'The part from `start` up to `end`',
    computing(['text', 'integer', 'integer?'], ([text, start, end = text.length]) =>
      text.slice(Math.max(start, 0), Math.max(end, 0)),
    ),
  ),
  'text.replaceAll': described(
    'text, old, new',
    'The text with every `old` replaced',
    computing(['text', 'text', 'text'], ([text, old, replacement], { limits }) =>
      joinText(split(text, old, limits), replacement, limits),
    ),
  ),
  'text.padStart': described(
    'text, length, filler',
    'The text, filled from the left, by default with spaces',
    computing(['key', 'integer', 'text?'], ([text, length, filler = ' '], { limits }) =>
      pad(text, length, filler, limits),
    ),
  ),
  'text.toLower': described(
    'text',
    'The text in small letters',
    computing(['text'], ([text]) => text.toLowerCase()),
  ),
  'text.toUpper': described(
    'text',
    'The text in capitals',
    computing(['text'], ([text]) => text.toUpperCase()),
  ),
  'text.trim': described(
    'text',
    'The text without white space at its ends',
    computing(['text'], ([text]) => text.trim()),
  ),
  'text.urlEncode': described(
    'text',
    'Percent-encoding, with `%20` for a space',
    computing(['key'], ([text], { limits }) => urlEncode(text, limits)),
  ),
  'text.urlEncodePlus': described(
    'text',
    'Percent-encoding, with `+` for a space',
    computing(['key'], ([text], { limits }) => urlEncode(text, limits).replaceAll('%20', '+')),
  ),
  'text.urlDecode': described(
    'text',
    'The text, from either encoding',
    computing(['text'], ([text]) => urlDecode(text)),
  ),
};
