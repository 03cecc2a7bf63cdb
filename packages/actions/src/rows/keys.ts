// The keys of a fan-out over rows. All are checked before its first item starts, in memory that does not grow with their number.
import {
  decode,
  encode,
  evaluate,
  type RowsHandle,
  rowsOf,
  rowsValue,
  type Scope,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import { digest, duplicateKey, toKey } from '@stepwell/machine';
import type { FileContext } from '../files/files.ts';
import { Spool } from '../spool.ts';
import { takeTurn } from '../turns.ts';
import { readLines, storeLines } from './store.ts';

type Over = NonNullable<StepOf<'fork'>['over']>;

/** Keys are dealt into piles of about this many, equal ones into the same, and one pile is in memory at a time. */
const PILE_KEYS = 250_000;
/** A longer key is compared by its digest. */
const SHORT_KEY = 32;

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at += 1) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 8;
}

class Duplicates {
  readonly #piles: Spool[];
  #count = 0;

  constructor(private readonly length: number) {
    this.#piles = Array.from({ length: Math.ceil((length + 1) / PILE_KEYS) }, () => new Spool());
  }

  /** Takes the next keys, as JSON. */
  add(keys: readonly string[]): void {
    const texts = this.#piles.map(() => '');
    for (const key of keys) {
      const short = key.length > SHORT_KEY ? digest(key) : key;
      texts[hashOf(short) % texts.length] += `${this.#count++} ${short}\n`;
    }
    for (const [at, text] of texts.entries()) this.#piles[at]?.add(Buffer.from(text));
  }

  /** Tells whether the key at a position is that of an earlier row. Undefined where none is. */
  async find(): Promise<((position: number) => boolean) | undefined> {
    let bits: Uint8Array | undefined;
    for (const pile of this.#piles) {
      const seen = new Set<string>();
      for (const line of pile.read().toString().split('\n')) {
        const gap = line.indexOf(' ');
        if (seen.size < seen.add(line.slice(gap + 1)).size) continue;
        const position = Number(line.slice(0, gap));
        bits ??= new Uint8Array(Math.ceil(this.length / 8));
        bits[position >> 3] = (bits[position >> 3] ?? 0) | (1 << (position % 8));
      }
      await takeTurn();
    }
    const found = bits;
    return found && ((position) => ((found[position >> 3] ?? 0) & (1 << (position % 8))) !== 0);
  }

  close(): void {
    for (const pile of this.#piles) pile.close();
  }
}

async function* keysOf(rows: RowsHandle, { key, as, index }: Over, variables: ValueMap, context: FileContext) {
  let [row, position]: [Value, number] = [null, 0];
  const read = (name: string): Value | undefined =>
    name === as ? row : name === index ? position : variables.get(name);
  // A key that draws has been refused, and what one changes in place is lost with this scope.
  const scope: Scope = { read, edit() {}, note() {}, limits: context.limits, now: 0, random: () => 0 };
  for await (const lines of readLines(rows, context)) {
    const keys: string[] = [];
    for (const line of lines) {
      row = decode(line);
      try {
        keys.push(encode(toKey(key ? evaluate(key, scope) : position, "an item's")));
      } catch (error) {
        throw error instanceof ValueError ? new ValueError(`row ${position + 1}: ${error.message}`, error.code) : error;
      }
      position += 1;
    }
    yield keys;
  }
}

async function* chosen(rows: RowsHandle, isChosen: (position: number) => boolean, context: FileContext) {
  let position = 0;
  for await (const lines of readLines(rows, context)) yield lines.filter(() => isChosen(position++));
}

/** Gives the rows and their keys, without the duplicates that the fan-out skips. */
export async function nameRows(
  rows: RowsHandle,
  over: Over,
  variables: ValueMap,
  context: FileContext,
): Promise<Value> {
  const duplicates = new Duplicates(rows.length);
  async function* noted(): AsyncGenerator<string[]> {
    for await (const keys of keysOf(rows, over, variables, context)) {
      duplicates.add(keys);
      yield keys;
    }
  }
  try {
    const keys = rowsOf(await storeLines(noted(), context)) as RowsHandle;
    const isDuplicate = await duplicates.find();
    if (!isDuplicate) return [rowsValue(rows), rowsValue(keys)];
    if (!over.skipDuplicates)
      for await (const [first] of chosen(keys, isDuplicate, context)) if (first) throw duplicateKey(JSON.parse(first));
    const kept = (all: RowsHandle): Promise<Value> =>
      storeLines(
        chosen(all, (at) => !isDuplicate(at), context),
        context,
      );
    return [await kept(rows), await kept(keys)];
  } finally {
    duplicates.close();
  }
}
