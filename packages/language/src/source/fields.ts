import { formatCount, suggest } from '@stepwell/expressions';
import { parseDurationMs } from '../duration.ts';
import type { Table } from '../keys/table.ts';
import type { Diagnostics } from './diagnostics.ts';
import { type Entry, isEmpty, type Node, textOf } from './tree.ts';

/** Postgres refuses NUL and lone surrogates in text, and a terminal obeys control characters. */
export function isPrintable(text: string): boolean {
  return text.isWellFormed() && !/\p{Cc}/u.test(text);
}

function describeNode(node: Node): string {
  if (node.kind !== 'scalar') return `a ${node.kind}`;
  return isEmpty(node) ? 'nothing' : JSON.stringify(node.written);
}

/**
 * The keys of one YAML map, read as typed values. A reader gives undefined for a key that is absent or at fault, and
 * reports the fault, so that compiling goes on to find the file's other faults.
 */
export class Fields {
  readonly entries: ReadonlyMap<string, Entry>;
  readonly offset: number;
  readonly #isMap: boolean;
  /** Keys that an unknown key was probably meant to be; they are not also reported as missing. */
  readonly #misspelt = new Set<string | undefined>();

  /** `what` names the map in messages, as in "a step". Nothing at all reads as an empty map. */
  constructor(
    readonly diagnostics: Diagnostics,
    node: Node,
    readonly what: string,
  ) {
    this.#isMap = node.kind === 'map' || isEmpty(node);
    if (!this.#isMap) diagnostics.error(node.offset, `${what} must be a map, but is ${describeNode(node)}`);
    const entries = node.kind === 'map' ? node.entries : new Map<string, Entry>();
    // The editors that write lenient files put null for what is not set.
    this.entries = diagnostics.isLenient ? new Map([...entries].filter(([, entry]) => !isEmpty(entry.node))) : entries;
    this.offset = node.offset;
  }

  /** Reports missing keys, and unknown ones but for `x-…`. In a lenient file only a likely slip is an error. */
  only({ names: known, required }: Pick<Table, 'names' | 'required'>, hints?: ReadonlyMap<string, string>): this {
    for (const [key, { keyOffset }] of this.entries) {
      if (known.includes(key) || key.startsWith('x-')) continue;
      const unused = known.filter((name) => !this.has(name));
      const hint = hints?.get(key) ?? suggest(key, unused);
      const message = `unknown key "${key}" in ${this.what}`;
      const listed = `the keys here are ${known.join(', ')}`;
      this.#misspelt.add(/^did you mean "(.*)"/.exec(hint ?? '')?.[1]);
      if (hint === undefined && this.diagnostics.isLenient)
        this.diagnostics.warn(keyOffset, `${message} is ignored`, listed);
      else this.diagnostics.error(keyOffset, message, hint ?? listed);
    }
    return this.require(...required);
  }

  require(...keys: string[]): this {
    for (const key of keys) {
      if (this.has(key) || this.#misspelt.has(key) || !this.#isMap) continue;
      this.diagnostics.error(this.offset, `${this.what} needs "${key}"`);
    }
    return this;
  }

  has(key: string): boolean {
    return this.entries.has(key);
  }

  node(key: string): Node | undefined {
    return this.entries.get(key)?.node;
  }

  keyOffset(key: string): number {
    return this.entries.get(key)?.keyOffset ?? this.offset;
  }

  errorAtKey(key: string, message: string, hint?: string): undefined {
    return this.diagnostics.error(this.keyOffset(key), message, hint);
  }

  warnAtKey(key: string, message: string, hint?: string): void {
    this.diagnostics.warn(this.keyOffset(key), message, hint);
  }

  errorAtValue(key: string, message: string, hint?: string): undefined {
    return this.diagnostics.error(this.node(key)?.offset ?? this.offset, message, hint);
  }

  map(key: string, what = `"${key}"`): Fields | undefined {
    const node = this.node(key);
    return node && new Fields(this.diagnostics, node, what);
  }

  list(key: string): readonly Node[] | undefined {
    return this.#read(key, 'a list', (node) => (node.kind === 'list' ? node.items : undefined));
  }

  /** A number or a boolean counts as the text that was typed. */
  text(key: string): string | undefined {
    return this.parsed(key, 'text', (written) => written);
  }

  textThat(key: string, wanted: string, isValid: (text: string) => boolean): string | undefined {
    return this.parsed(key, wanted, (text) => (isValid(text) ? text : undefined));
  }

  /** Empty text counts as none. */
  textUnlessEmpty(key: string): string | undefined {
    const node = this.node(key);
    return node?.kind === 'scalar' && node.written === '' ? undefined : this.text(key);
  }

  /** One entry of the list of texts under `key`. */
  textIn(key: string, node: Node): string {
    if (node.kind !== 'scalar') this.diagnostics.error(node.offset, `"${key}" must list texts, but has a ${node.kind}`);
    return textOf(node);
  }

  /** Refuses a list or a map, where an expression is read. `wanted` completes "must be …". */
  single(key: string, wanted: string): this {
    this.#read(key, wanted, (node) => node.kind === 'scalar' || undefined);
    return this;
  }

  boolean(key: string): boolean | undefined {
    const words = this.diagnostics.isLenient ? /^(true|yes|on|false|no|off)$/i : /^(true|false)$/i;
    return this.parsed(key, 'true or false', (written) =>
      words.test(written) ? /^(true|yes|on)$/i.test(written) : undefined,
    );
  }

  integer(key: string, least: number, most: number): number | undefined {
    const wanted = `a whole number from ${formatCount(least)} to ${formatCount(most)}`;
    return this.parsed(key, wanted, (written) =>
      /^[+-]?\d+(\.0+)?$/.test(written) && +written >= least && +written <= most ? +written : undefined,
    );
  }

  oneOf<Word extends string>(key: string, words: readonly Word[]): Word | undefined {
    return this.parsed(key, `one of ${words.join(', ')}`, (written) => words.find((word) => word === written));
  }

  durationMs(key: string, { mayBeZero = false } = {}): number | undefined {
    const wanted = `a duration${mayBeZero ? '' : ' above zero,'} such as 500ms, 30s, 1h30m or 2d`;
    return this.parsed(key, wanted, (written) => {
      const ms = parseDurationMs(written);
      return ms === 0 && !mayBeZero ? undefined : ms;
    });
  }

  /** A rate, as the time from one to the next. */
  intervalMs(key: string): number | undefined {
    return this.parsed(key, 'a count and a duration, such as 5/s or 1/10m, with no expression', (written) => {
      const [, count, times, unit = ''] = /^(\d+(?:\.\d+)?)\s*\/\s*([\d.]*)\s*(.*)$/.exec(written) ?? [];
      const period = `${times || (unit && 1)}${unit.replace(/^(sec|second|min|minute|hour|day)s?$/, (word) => word.charAt(0))}`;
      return (Number(count) > 0 && (parseDurationMs(period) ?? 0) / Number(count)) || undefined;
    });
  }

  minutesAsMs(key: string): number | undefined {
    return this.parsed(key, 'a number of minutes above zero', (written) =>
      /^[\d.]+$/.test(written) ? parseDurationMs(`${written}m`) || undefined : undefined,
    );
  }

  /** A scalar as `read` understands it. `wanted` completes "must be …". */
  parsed<T>(key: string, wanted: string, read: (written: string) => T | undefined): T | undefined {
    return this.#read(key, wanted, (node) =>
      node.kind === 'scalar' && node.written !== '' ? read(node.written.trim()) : undefined,
    );
  }

  #read<T>(key: string, wanted: string, read: (node: Node) => T | undefined): T | undefined {
    const node = this.node(key);
    if (!node) return undefined;
    return (
      read(node) ?? this.diagnostics.error(node.offset, `"${key}" must be ${wanted}, but is ${describeNode(node)}`)
    );
  }
}
