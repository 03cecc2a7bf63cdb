import { addKey, fileOf, isNumber, rowsOf, type Value, type ValueMap } from '@stepwell/expressions';
import { formsOf, INTERRUPTIONS, isTelling } from './forms.ts';

export const MASK = '***';
/** A shorter start of a secret before a `…`, or a shorter secret inside a number, is taken for chance. */
const MIN_CUT_LENGTH = 4;

export type Range = [start: number, end: number];
/** Gives what stands for this text, which is a secret. */
type Replace = (found: string) => string;

/** Whether a short number stands at this place only as some digits of a longer one. */
const isAmongDigits = (text: string, at: number, form: string): boolean =>
  /^\d+$/.test(form) && !isTelling(form) && /\d/.test(text.charAt(at - 1) + text.charAt(at + form.length));

/** Finds secrets in text, in any of their forms. */
export class Masker {
  readonly forms: readonly string[];
  readonly longestForm: number;
  readonly #shortestForm: number;
  readonly #isForData: boolean;

  /** A masker for data passes over what only resembles a secret, and of `others` it knows only the telling forms. */
  constructor(secrets: readonly string[], forData?: { readonly others: readonly string[] }) {
    const others = forData?.others.flatMap(formsOf).filter(isTelling) ?? [];
    this.forms = [...new Set([...secrets.flatMap(formsOf), ...others])];
    this.longestForm = Math.max(0, ...this.forms.map(({ length }) => length));
    this.#shortestForm = Math.min(...this.forms.map(({ length }) => length));
    this.#isForData = forData !== undefined;
  }

  text(text: string, replace?: Replace): string {
    if (this.longestForm === 0 || (this.#isForData && text.length < this.#shortestForm)) return text;
    const ranges = this.#rangesIn(text, text.replace(INTERRUPTIONS, ''));
    return ranges.length > 0 ? hide(text, 0, text.length, ranges, replace) : text;
  }

  /** A quick test, which spares most rows of a table from being copied. It errs towards yes. */
  mayChange(value: Value): boolean {
    if (!(value instanceof Map)) return true;
    for (const [key, one] of value) if (this.text(key) !== key || this.value(one) !== one) return true;
    return false;
  }

  value(value: Value, replace?: Replace): Value {
    if (this.longestForm === 0) return value;
    if (typeof value === 'string') return this.text(value, replace);
    const inner = (part: Value): Value => this.value(part, replace);
    if (Array.isArray(value)) return value.map(inner);
    if (value instanceof Map) {
      if (rowsOf(value)) return value;
      const file = fileOf(value);
      // The rest of a file's handle is Stepwell's own.
      if (file)
        return new Map(Array.from(value, ([key, one]) => [key, /^(size|sha256|\$file)$/.test(key) ? one : inner(one)]));
      const masked: ValueMap = new Map();
      for (const [key, one] of value) addKey(masked, this.text(key, replace), inner(one));
      return masked;
    }
    const digits = isNumber(value) ? String(value) : '';
    const holdsOne =
      digits.length >= MIN_CUT_LENGTH && this.find(digits).ranges.some(([start, end]) => end - start >= MIN_CUT_LENGTH);
    return holdsOne ? this.text(digits, replace) : value;
  }

  /** Where the secrets are, in order, and where one may be starting that the end of the text cuts off. */
  find(text: string): { ranges: Range[]; open: { at: number; length: number } } {
    const flat = text.replace(INTERRUPTIONS, '');
    const openAt = this.#startOfPrefix(flat, flat.length);
    return {
      ranges: this.#rangesIn(text, flat),
      open: { at: openAt < flat.length ? locator(text)(openAt) : text.length, length: flat.length - openAt },
    };
  }

  /** `flat` is the text without its interruptions. */
  #rangesIn(text: string, flat: string): Range[] {
    const found: Range[] = [];
    for (const form of this.forms) {
      for (let at = flat.indexOf(form); at >= 0; at = flat.indexOf(form, at + 1))
        if (!this.#isForData || !isAmongDigits(flat, at, form)) found.push([at, at + form.length]);
    }
    // Messages shorten what they quote, which may cut a secret.
    for (const form of flat.includes('…') && !this.#isForData ? this.forms : []) {
      const head = form.slice(0, MIN_CUT_LENGTH);
      for (let at = flat.indexOf(head); at >= 0; at = flat.indexOf(head, at + 1)) {
        let length = head.length;
        while (length < form.length && flat[at + length] === form[length]) length += 1;
        if (flat[at + length] === '…') found.push([at, at + length]);
      }
    }
    if (found.length === 0) return found;
    const locate = locator(text);
    return merge(found).map(([start, end]): Range => [locate(start), locate(end - 1) + 1]);
  }

  /** Where the longest unfinished form starts that runs up to `end`; `end` itself without one. */
  #startOfPrefix(flat: string, end: number): number {
    let earliest = end;
    for (const form of this.forms) {
      for (let at = Math.max(0, end - form.length + 1); at < earliest; at += 1) {
        if (flat[at] === form[0] && form.startsWith(flat.slice(at, end))) earliest = at;
      }
    }
    return earliest;
  }
}

/** The text between two offsets, with the ranges masked. */
export function hide(text: string, from: number, to: number, ranges: readonly Range[], replace?: Replace): string {
  let [result, at] = ['', from];
  for (const [start, end] of ranges) {
    if (end <= from || start >= to) continue;
    result += text.slice(at, Math.max(at, start)) + (replace?.(text.slice(start, end)) ?? MASK);
    at = end;
  }
  return result + text.slice(at, Math.max(at, to));
}

function merge(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** Turns rising offsets in the text without its interruptions into offsets in the text. */
function locator(text: string): (offset: number) => number {
  const interruptions = text.matchAll(INTERRUPTIONS);
  let next: RegExpExecArray | undefined | null = null;
  let skipped = 0;
  return (offset) => {
    if (next === null) next = interruptions.next().value;
    for (; next && next.index <= offset + skipped; next = interruptions.next().value) skipped += next[0].length;
    return offset + skipped;
  };
}
