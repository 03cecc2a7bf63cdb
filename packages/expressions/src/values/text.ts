import type { Limits } from '../limits.ts';
import { encode } from './codec.ts';
import { checkNoFile } from './file.ts';
import { checkNoRows } from './rows.ts';
import { bounded, tooLarge } from './size.ts';
import { escapeTags } from './tags.ts';
import { isContainer, type Value } from './value.ts';

export function toJson(value: Value, limits: Limits): string {
  return escapeTags(checkNoRows(value, checkNoFile(value, encode(bounded(value, limits)))));
}

/** A value where text is wanted. Lists and maps read as JSON. */
export function toText(value: Value, limits: Limits): string {
  return isContainer(value) ? toJson(value, limits) : String(value);
}

/** The same for a message to people, where a file shows as its handle. */
export function toShownText(value: Value, limits: Limits): string {
  return isContainer(value) ? encode(bounded(value, limits)) : String(value);
}

/** Refuses text of this length before it is built. */
export function checkTextLength(length: number, limits: Limits): void {
  if (length > limits.variablesBytes) throw tooLarge(limits, 'the text');
}

export function joinText(parts: readonly Value[], separator: string, limits: Limits): string {
  let length = -separator.length;
  const texts = parts.map((part) => {
    const text = toText(part, limits);
    length += text.length + separator.length;
    checkTextLength(length, limits);
    return text;
  });
  return texts.join(separator);
}

/** Cuts text to at most `length` UTF-16 units and marks the cut, never between the halves of one character. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** As RFC 3986 has it: unlike `encodeURIComponent`, it also escapes `!'()*`, and takes a lone surrogate. */
export function percentEncode(text: string): string {
  const escapeOne = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, escapeOne);
}
