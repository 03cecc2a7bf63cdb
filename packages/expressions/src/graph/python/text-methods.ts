import type { Limits } from '../../limits.ts';
import { withoutTags } from '../../values/tags.ts';
import type { Value } from '../../values/value.ts';
import { needInteger } from './numbers.ts';
import { elementsOf, lengthOf, slice } from './sequences.ts';
import { NOT_SPACE, partition, split, splitFromEnd, splitLines, strip } from './splitting.ts';
import { type Callable, checkLength, fail, isTrue, needText, shapeOf } from './types.ts';

type Method = Callable<string>;

function join(parts: readonly Value[], separator: string, limits: Limits): string {
  let length = -separator.length;
  for (const part of parts) length += needText(part, 'join').length + separator.length;
  checkLength(length, limits);
  return parts.join(separator);
}

/** The text cut at the first `times` places where `sought` stands. Empty text stands around every character. */
function cut(text: string, sought: string, times: Value, limits: Limits): Value[] {
  if (sought !== '') return split(text, [sought, times], limits);
  const [parts, most] = [['', ...elementsOf(text, limits), ''], needInteger(times, 'replace')];
  return most < 0 || most >= parts.length ? parts : [...parts.slice(0, most), parts.slice(most).join('')];
}

/** The part that a search looks at. There is none, not even an empty one, where it would start after its end. */
function searched(text: string, [from = null, to = null]: Value[]): { within: string; start: number } | undefined {
  const index = from === null ? 0 : needInteger(from, 'a search in text');
  const start = index < 0 ? Math.max(0, index + lengthOf(text)) : index;
  if (start > 0 && start > lengthOf(slice(text, [0, to]))) return undefined;
  return { within: slice(text, [start, to]) as string, start };
}

function find(text: string, [part, ...bounds]: Value[], search: 'indexOf' | 'lastIndexOf'): number {
  const [sought, range] = [needText(part, 'a search in text'), searched(text, bounds)];
  const at = range?.within[search](sought) ?? -1;
  return range && at >= 0 ? range.start + lengthOf(range.within.slice(0, at)) : -1;
}

function count(text: string, [part, ...bounds]: Value[], limits: Limits): number {
  const [sought, range] = [needText(part, 'count'), searched(text, bounds)];
  return range ? cut(range.within, sought, -1, limits).length - 1 : 0;
}

const found = (index: number): number => (index < 0 ? fail('the text is not there') : index);

const hasAffix = (test: 'startsWith' | 'endsWith'): Method => [
  1,
  3,
  ([affix, ...bounds], _, text) => {
    const range = searched(text, bounds);
    const affixes = shapeOf(affix) === 'tuple' ? (affix as Value[]) : [affix];
    return affixes.some(
      (one) => range && withoutTags(range.within)[test](withoutTags(needText(one, test.toLowerCase()))),
    );
  },
];

function roomIn(text: string, width: Value, limits: Limits): number {
  const wanted = needInteger(width, 'a width');
  checkLength(wanted, limits);
  return Math.max(0, wanted - lengthOf(text));
}

const justify = (before: (room: number, width: number) => number): Method => [
  1,
  2,
  ([width, filler = ' '], limits, text) => {
    if (typeof filler !== 'string' || lengthOf(filler) !== 1) return fail('the filler must be one character');
    const room = roomIn(text, width, limits);
    const count = before(room, Number(width));
    return filler.repeat(count) + text + filler.repeat(room - count);
  },
];

function capitalize(text: string): string {
  const [first = ''] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

function swapCase(char: string): string {
  return char === char.toLowerCase() ? char.toUpperCase() : char.toLowerCase();
}

function remove(text: string, affix: string, isSuffix: boolean): string {
  if (isSuffix) return text.endsWith(affix) ? text.slice(0, text.length - affix.length) : text;
  return text.startsWith(affix) ? text.slice(affix.length) : text;
}

const plain = (body: (text: string) => Value): Method => [0, 0, (_args, _limits, text) => body(text)];
const lacks = (other: RegExp): Method => plain((text) => text !== '' && !other.test(text));

export const TEXT_METHODS: ReadonlyMap<string, Method> = new Map(
  Object.entries<Method>({
    lower: plain((text) => text.toLowerCase()),
    upper: plain((text) => text.toUpperCase()),
    casefold: plain((text) => text.toUpperCase().toLowerCase().replaceAll('ς', 'σ')),
    capitalize: plain(capitalize),
    title: plain((text) => text.replace(/\p{Cased}+/gu, capitalize)),
    swapcase: plain((text) => text.replace(/\p{Cased}/gu, swapCase)),
    strip: [0, 1, ([chars], _, text) => strip(text, chars ?? null, 'both')],
    lstrip: [0, 1, ([chars], _, text) => strip(text, chars ?? null, 'start')],
    rstrip: [0, 1, ([chars], _, text) => strip(text, chars ?? null, 'end')],
    removeprefix: [1, 1, ([affix], _, text) => remove(text, needText(affix, 'removeprefix'), false)],
    removesuffix: [1, 1, ([affix], _, text) => remove(text, needText(affix, 'removesuffix'), true)],
    split: [0, 2, (args, limits, text) => split(text, args, limits)],
    rsplit: [0, 2, (args, limits, text) => splitFromEnd(text, args, limits)],
    splitlines: [0, 1, ([keepsEnds], limits, text) => splitLines(text, isTrue(keepsEnds), limits)],
    partition: [1, 1, ([separator], _, text) => partition(text, separator, false)],
    rpartition: [1, 1, ([separator], _, text) => partition(text, separator, true)],
    join: [1, 1, ([parts], limits, text) => join(elementsOf(parts, limits), text, limits)],
    replace: [
      2,
      3,
      ([old, next, times = -1], limits, text) =>
        join(cut(text, needText(old, 'replace'), times, limits), needText(next, 'replace'), limits),
    ],
    count: [1, 3, (args, limits, text) => count(text, args, limits)],
    find: [1, 3, (args, _, text) => find(text, args, 'indexOf')],
    rfind: [1, 3, (args, _, text) => find(text, args, 'lastIndexOf')],
    index: [1, 3, (args, _, text) => found(find(text, args, 'indexOf'))],
    rindex: [1, 3, (args, _, text) => found(find(text, args, 'lastIndexOf'))],
    startswith: hasAffix('startsWith'),
    endswith: hasAffix('endsWith'),
    zfill: [
      1,
      1,
      ([width], limits, text) => text.replace(/^[-+]?/, (sign) => sign + '0'.repeat(roomIn(text, width, limits))),
    ],
    ljust: justify(() => 0),
    rjust: justify((room) => room),
    center: justify((room, width) => (room >> 1) + (room & width & 1)),
    isdigit: lacks(/\P{Nd}/u),
    isdecimal: lacks(/\P{Nd}/u),
    isnumeric: lacks(/\P{N}/u),
    isalpha: lacks(/\P{L}/u),
    isalnum: lacks(/[^\p{L}\p{N}]/u),
    isspace: lacks(NOT_SPACE),
    isascii: plain((text) => !/\P{ASCII}/u.test(text)),
    islower: plain((text) => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text)),
    isupper: plain((text) => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text)),
  }),
);
