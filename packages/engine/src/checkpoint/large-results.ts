// A large result is stored once, in the history. Where a state's JSON has it, or a large part of it, that becomes an excerpt.
import { createHash } from 'node:crypto';
import type { State } from '@stepwell/machine';
import { type Abridged, abridge, type ChangesRow, type Excerpt, type Json } from '@stepwell/store';

const LARGE = 64 * 1024;
/** Postgres unpacks a whole result for each excerpt, so a smaller part of it is stored again. That bounds the cost of reading. */
const LEAST_SHARE = 1 / 8;

export const isLarge = (json: Json): boolean => json.length >= LARGE;

export interface StoredResult {
  readonly entry: number;
  readonly json: Json;
}

interface Span {
  readonly start: number;
  readonly end: number;
  /** None of its parts is among them. */
  readonly isInnermost: boolean;
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\[]{}');

/** The strings, lists and maps of `least` bytes or more, in the order in which they end. */
function largeSpans(json: Buffer, least = LARGE): Span[] {
  const spans: Span[] = [];
  const open: number[] = [];
  for (let at = 0; at < json.length; at += 1) {
    const byte = json[at];
    if (byte === OPEN_LIST || byte === OPEN_MAP) open.push(at);
    if (byte !== QUOTE && byte !== CLOSE_LIST && byte !== CLOSE_MAP) continue;
    const start = byte === QUOTE ? at : (open.pop() as number);
    if (byte === QUOTE)
      for (at += 1; at < json.length && json[at] !== QUOTE; at += 1) if (json[at] === BACKSLASH) at += 1;
    if (at + 1 - start >= least) spans.push({ start, end: at + 1, isInnermost: (spans.at(-1)?.start ?? -1) < start });
  }
  return spans;
}

const digest = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('base64');

/** Finds results, and their innermost large parts, by their content. */
class Places {
  readonly #byLength = new Map<number, Map<string, readonly [entry: number, start: number]>>();

  /** `json` is what the result has at `offset`. */
  add(json: Buffer, entry: number, offset: number): void {
    const least = offset === 0 ? Math.max(json.length * LEAST_SHARE, LARGE) : json.length;
    for (const { start, end, isInnermost } of largeSpans(json, least)) {
      if (!isInnermost && start > 0) continue;
      const known = this.#byLength.get(end - start) ?? new Map();
      this.#byLength.set(end - start, known.set(digest(json.subarray(start, end)), [entry, offset + start]));
    }
  }

  find(json: Buffer): readonly [entry: number, start: number] | undefined {
    return this.#byLength.get(json.length)?.get(digest(json));
  }
}

/** Only what the stored state points to, since trimming may have taken any other result. */
const placesOf = new WeakMap<State, Places>();

/** Call it with each row of changes that a state has been read from or stored as, with the changes whole. */
export function noteChanges(state: State, row: Pick<ChangesRow, 'is_snapshot' | 'changes' | 'excerpts'>): void {
  if (row.is_snapshot) placesOf.delete(state);
  if (row.excerpts === null) return;
  const [whole, places] = [Buffer.from(row.changes), placesOf.get(state) ?? new Places()];
  for (const [at, entry, start, length] of JSON.parse(row.excerpts) as Excerpt[])
    places.add(whole.subarray(at, at + length), entry, start);
  placesOf.set(state, places);
}

/** Abridges JSON that is made from one run's state in one checkpoint. */
export class Abridger {
  #fresh: Places | undefined;

  /** `results` are the large ones that this checkpoint stores. */
  constructor(
    private readonly state: State,
    private readonly results: readonly StoredResult[],
  ) {}

  abridge(json: Json): Abridged {
    const earlier = isLarge(json) ? placesOf.get(this.state) : undefined;
    if (!isLarge(json) || (!earlier && this.results.length === 0)) return { json, excerpts: null };
    const whole = Buffer.from(json);
    const excerpts: Excerpt[] = [];
    for (const { start, end } of largeSpans(whole).reverse()) {
      if (end > (excerpts.at(-1)?.[0] ?? end)) continue;
      const part = whole.subarray(start, end);
      const place = this.#freshPlaces().find(part) ?? earlier?.find(part);
      if (place) excerpts.push([start, ...place, part.length]);
    }
    return excerpts.length > 0 ? abridge(whole, excerpts.reverse()) : { json, excerpts: null };
  }

  #freshPlaces(): Places {
    if (this.#fresh) return this.#fresh;
    this.#fresh = new Places();
    for (const { entry, json } of this.results) this.#fresh.add(Buffer.from(json), entry, 0);
    return this.#fresh;
  }
}
