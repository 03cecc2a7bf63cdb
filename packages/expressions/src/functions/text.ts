import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import { encode, parseJson } from '../values/codec.ts';
import { bounded, checkLists } from '../values/size.ts';
import { checkTextLength, joinText, toText } from '../values/text.ts';
import { computing, type Library } from './define.ts';
import { checkListLength } from './lists.ts';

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
  const bytes = String(text).toWellFormed();
  checkTextLength(Buffer.byteLength(bytes) * 3, limits);
  return encodeURIComponent(bytes).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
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

/** The language has no type for bytes: text stands for its own UTF-8. */
const asUtf8 = computing(['text', 'text?'], ([text, charset = 'utf-8']) => {
  if (!/^utf-?8$/i.test(charset)) throw new ValueError(`the only charset is UTF-8, not "${charset}"`);
  return text;
});

function pad(text: string | number, length: number, filler: string, limits: Limits): string {
  checkTextLength(length, limits);
  return String(text).padStart(length, filler);
}

export const TEXT_FUNCTIONS: Library = {
  'json.decode': computing(['text'], ([json], { limits }) => checkLists(parseJson(json), limits)),
  'json.encode': computing(['any'], ([value], { limits }) => encode(bounded(value, limits))),
  'base64.encode': computing(['text'], ([text]) => Buffer.from(text).toString('base64')),
  'base64.decode': computing(['text'], ([text]) => base64Decode(text)),
  'text.encode': asUtf8,
  'text.decode': asUtf8,
  'text.from': computing(['any'], ([value], { limits }) => toText(value, limits)),
  'text.contains': computing(['text', 'text'], ([text, part]) => text.includes(part)),
  'text.startsWith': computing(['text', 'text'], ([text, part]) => text.startsWith(part)),
  'text.endsWith': computing(['text', 'text'], ([text, part]) => text.endsWith(part)),
  'text.findAll': computing(['text', 'text'], ([text, part], { limits }) => findAll(text, part, limits)),
  'text.join': computing(['list', 'text'], ([list, separator], { limits }) => joinText(list, separator, limits)),
  'text.split': computing(['text', 'text'], ([text, separator], { limits }) => split(text, separator, limits)),
  'text.substring': computing(['text', 'integer', 'integer?'], ([text, start, end = text.length]) =>
    text.slice(Math.max(start, 0), Math.max(end, 0)),
  ),
  'text.replaceAll': computing(['text', 'text', 'text'], ([text, old, replacement], { limits }) =>
    joinText(split(text, old, limits), replacement, limits),
  ),
  'text.padStart': computing(['key', 'integer', 'text?'], ([text, length, filler = ' '], { limits }) =>
    pad(text, length, filler, limits),
  ),
  'text.toLower': computing(['text'], ([text]) => text.toLowerCase()),
  'text.toUpper': computing(['text'], ([text]) => text.toUpperCase()),
  'text.trim': computing(['text'], ([text]) => text.trim()),
  'text.urlEncode': computing(['key'], ([text], { limits }) => urlEncode(text, limits)),
  'text.urlEncodePlus': computing(['key'], ([text], { limits }) => urlEncode(text, limits).replaceAll('%20', '+')),
  'text.urlDecode': computing(['text'], ([text]) => urlDecode(text)),
};
