import type { Limits } from '../../limits.ts';
import { checkListLength } from '../../values/size.ts';
import type { Value } from '../../values/value.ts';
import { needInteger } from './numbers.ts';
import { pointsOf } from './sequences.ts';
import { fail, needText, shaped } from './types.ts';

/** Python counts the four separator controls as white space too. */
const SPACES = '\\p{White_Space}\\x1c-\\x1f';
const WORD = new RegExp(`[^${SPACES}]+`, 'gu');
const LINE_END = new RegExp(`\\r\\n|[\\n\\v\\f\\r${'\\x1c-\\x1e'}\\x85\\u2028\\u2029]`, 'g');
export const NOT_SPACE = new RegExp(`[^${SPACES}]`, 'u');

const reversed = (text: string): string => [...text].reverse().join('');

export function strip(text: string, chars: Value, sides: 'start' | 'end' | 'both'): string {
  const unwanted = chars === null ? undefined : new Set(needText(chars, 'strip'));
  const goes = (char = ''): boolean => unwanted?.has(char) ?? !NOT_SPACE.test(char);
  const points = unwanted ? pointsOf(text) : text;
  let [start, end] = [0, points.length];
  while (sides !== 'end' && start < end && goes(points[start])) start += 1;
  while (sides !== 'start' && start < end && goes(points[end - 1])) end -= 1;
  const kept = points.slice(start, end);
  return typeof kept === 'string' ? kept : kept.join('');
}

function separatorOf(value: Value): string {
  return needText(value, 'a separator') || fail('the separator is empty');
}

export function split(text: string, [separator = null, times = -1]: Value[], limits: Limits): string[] {
  const most = needInteger(times, 'split');
  const parts: string[] = [];
  if (separator === null) {
    for (const { 0: word, index } of text.matchAll(WORD)) {
      if (parts.length === most) return [...parts, text.slice(index)];
      checkListLength(parts.push(word), limits);
    }
    return parts;
  }
  const sought = separatorOf(separator);
  let start = 0;
  for (let at = text.indexOf(sought); at >= 0 && parts.length !== most; at = text.indexOf(sought, start)) {
    checkListLength(parts.push(text.slice(start, at)) + 1, limits);
    start = at + sought.length;
  }
  return [...parts, text.slice(start)];
}

export function splitFromEnd(text: string, [separator = null, times = -1]: Value[], limits: Limits): string[] {
  const sought = separator === null ? null : reversed(separatorOf(separator));
  return split(reversed(text), [sought, times], limits).map(reversed).reverse();
}

export function splitLines(text: string, keepsEnds: boolean, limits: Limits): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const { 0: end, index } of text.matchAll(LINE_END)) {
    checkListLength(lines.push(text.slice(start, index) + (keepsEnds ? end : '')), limits);
    start = index + end.length;
  }
  return start < text.length ? [...lines, text.slice(start)] : lines;
}

export function partition(text: string, separator: Value, isFromEnd: boolean): Value {
  const sought = separatorOf(separator);
  const at = isFromEnd ? text.lastIndexOf(sought) : text.indexOf(sought);
  if (at < 0) return shaped('tuple', isFromEnd ? ['', '', text] : [text, '', '']);
  return shaped('tuple', [text.slice(0, at), sought, text.slice(at + sought.length)]);
}
