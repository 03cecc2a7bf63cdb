// Rows in memory, for drivers of the machine that do no I/O. An offset is a row's number.
import { createHash } from 'node:crypto';
import { decode, encode, rowsOf, rowsValue } from '@stepwell/expressions';

export class MemoryRows {
  #lines = new Map();
  #atHand = new Set();
  #reads = 0;

  /** Every `missEvery` reads, all windows are dropped, as they are when another worker takes the run. */
  constructor(missEvery) {
    this.missEvery = missEvery;
  }

  make(values) {
    const lines = values.map(encode);
    const sha256 = createHash('sha256').update(lines.join('\n')).digest('hex');
    this.#lines.set(sha256, lines);
    const id = sha256.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
    return rowsValue({ length: lines.length, size: lines.length, sha256, id });
  }

  listOf(rows) {
    return this.#lines.get((rowsOf(rows) ?? rows).sha256).map(decode);
  }

  read = ({ sha256 }, offset) => {
    if (++this.#reads % this.missEvery === 0) this.#atHand.clear();
    return this.#atHand.has(sha256) ? { json: this.#lines.get(sha256)[offset], next: offset + 1 } : undefined;
  };

  /** A row is its own key. `resultOf` gives an item's result as JSON. */
  doChore(chore, resultOf) {
    const { kind, rows, first, count, ids = Array.from({ length: count }, (_, at) => first + at) } = chore ?? {};
    if (kind === 'window') this.#atHand.add(rows.sha256);
    if (kind === 'list') return this.listOf(rows);
    if (kind === 'keys') return [rowsValue(rows), this.make(this.listOf(rows).map(String))];
    return kind === 'results' ? this.make(ids.map((id) => decode(resultOf(id) ?? 'null'))) : null;
  }
}
