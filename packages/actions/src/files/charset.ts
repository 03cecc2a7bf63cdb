// Text and its bytes, by the web's Encoding Standard.
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { invalidArguments } from '../action.ts';
import type { MediaType } from './media-type.ts';

/** Names that servers use and the standard lacks. */
const LABELS = new Map([
  ['cp932', 'shift_jis'],
  ['cp949', 'euc-kr'],
]);
const MULTI_BYTE = ['big5', 'euc-jp', 'euc-kr', 'gb18030', 'gbk', 'iso-2022-jp', 'shift_jis'];

/** How far HTML is searched for its charset, and how long a byte-order mark is. */
const [PRESCAN_BYTES, MARK_BYTES] = [1024, 3];

const encodingOf = (label: string): string | null => normalizeEncoding(LABELS.get(label.toLowerCase()) ?? label);

export function checkCharset(label: string): string {
  const encoding = encodingOf(label);
  if (encoding && encoding !== 'replacement') return encoding;
  throw invalidArguments(`"${label}" is not a charset such as utf-8, windows-1252 or shift_jis`);
}

/** Markup names its charset only in a document of its own kind, and XML only in its declaration. */
function searchedBytes(bytes: Buffer, { kind }: MediaType): number {
  if (kind === 'html') return PRESCAN_BYTES;
  return Math.max(MARK_BYTES, kind === 'xml' ? bytes.subarray(0, PRESCAN_BYTES).indexOf('>') + 1 : 0);
}

/** The charset that the bytes are read in, and their text if they are valid in it. `charset` overrules the type's. */
export function decodeText(bytes: Buffer, type: MediaType, charset?: string): { encoding: string; text?: string } {
  const encoding = getEncoding(bytes, {
    maxBytes: type.kind === 'unknown' && !charset ? 0 : searchedBytes(bytes, type),
    transportLayerEncodingLabel: encodingOf(charset ?? type.charset ?? '') ?? undefined,
    defaultEncoding: 'utf-8',
  });
  try {
    return { encoding, text: new TextDecoder(encoding, { fatal: true }).decode(bytes) };
  } catch {
    return { encoding };
  }
}

/** Half of a surrogate pair has no bytes in any charset. */
export function checkWellFormed(text: string, subject: string): string {
  if (text.isWellFormed()) return text;
  throw invalidArguments(`${subject} holds half of a character (a lone surrogate), which cannot be sent as text`);
}

export function encodeText(text: string, subject: string, charset = 'utf-8'): Uint8Array {
  const encoding = encodingOf(charset) ?? 'utf-8';
  const units = checkWellFormed(text, subject);
  if (encoding === 'utf-8') return Buffer.from(units);
  if (encoding === 'utf-16le') return Buffer.from(units, 'utf16le');
  if (encoding === 'utf-16be') return Buffer.from(units, 'utf16le').swap16();
  try {
    return (MULTI_BYTE.includes(encoding) ? createMultibyteEncoder : createSinglebyteEncoder)(encoding)(units);
  } catch {
    throw invalidArguments(`${subject} holds a character that the charset ${charset} lacks`);
  }
}
