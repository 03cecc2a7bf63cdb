// Text and its bytes, by the web's Encoding Standard.
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { invalidArguments } from '../errors.ts';
import type { MediaType } from './media-type.ts';

/** Names that servers use and the standard lacks. */
const LABELS = new Map([
  ['utf8mb4', 'utf-8'],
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
    // The decoder has no other way to say that the bytes are not valid in this charset.
    return { encoding };
  }
}

/** For text that is read in pieces, of which `start` is the first. A byte-order mark overrules `charset`. */
export function decoderFor(start: Buffer, charset: string | undefined, fatal = true): InstanceType<typeof TextDecoder> {
  const transportLayerEncodingLabel = encodingOf(charset ?? '') ?? undefined;
  return new TextDecoder(
    getEncoding(start, { maxBytes: MARK_BYTES, transportLayerEncodingLabel, defaultEncoding: 'utf-8' }),
    { fatal },
  );
}

/** Half of a surrogate pair has no bytes in any charset. */
export function checkWellFormed(text: string, subject: string): string {
  if (text.isWellFormed()) return text;
  throw invalidArguments(`${subject} holds half of a character (a lone surrogate), which cannot be sent as text`);
}

/** The standard reads these as windows-1252, but a receiver may go by what they really hold. */
const NARROW: readonly [label: RegExp, lacks: RegExp][] = [
  [/^(us-)?ascii$/i, /[^\0-\x7f]/],
  [/^(iso[-_]?8859-?1|latin1|l1)$/i, /[^\0-\xff]/],
];

/** Undefined where the charset lacks one of the characters, or would give another for it. */
function tryEncode(text: string, charset: string): Uint8Array | undefined {
  const encoding = encodingOf(charset);
  if (encoding === 'utf-8') return Buffer.from(text);
  const [, lacks] = NARROW.find(([label]) => label.test(encoding ? charset : 'ascii')) ?? [];
  if (lacks || !encoding) return lacks?.test(text) ? undefined : Buffer.from(text, 'latin1');
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  if (encoding === 'utf-16le') return Buffer.from(/le$/i.test(charset) ? text : `\ufeff${text}`, 'utf16le');
  try {
    const bytes = (MULTI_BYTE.includes(encoding) ? createMultibyteEncoder : createSinglebyteEncoder)(encoding)(text);
    return new TextDecoder(encoding).decode(bytes) === text ? bytes : undefined;
  } catch {
    // The encoder has no other way to say that the charset lacks one of the characters.
    return undefined;
  }
}

export function encodeText(text: string, subject: string, charset = 'utf-8'): Uint8Array {
  const bytes = tryEncode(checkWellFormed(text, subject), charset);
  if (bytes) return bytes;
  throw invalidArguments(`${subject} holds a character that cannot be written in the charset ${charset}`);
}
