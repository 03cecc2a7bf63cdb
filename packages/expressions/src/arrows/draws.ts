// Randomness inside arrow functions. It is derived from a short seed, which is all that a checkpoint has to keep, and from
// the element rather than its position, so that a row keeps its UUID when a replay puts other rows in front of it.
import { createHash } from 'node:crypto';
import type { Environment } from '../functions/define.ts';
import { encode } from '../values/codec.ts';
import { withoutTags } from '../values/tags.ts';
import type { Value } from '../values/value.ts';
import type { Work } from './work.ts';

const SEED_DRAWS = 4;
const BYTES_PER_NUMBER = 6;
/** Enough for a UUID. */
const NUMBERS_PER_BLOCK = 16;
const HASH_COST = 80;

/** The draws of one expression. */
export class ArrowDraws {
  #seed?: string;
  /** How many blocks each source has given, so that equal elements get different numbers. */
  readonly #used = new Map<string, number>();

  constructor(
    private readonly environment: Environment,
    private readonly work: Work,
  ) {}

  /** Names the source of an element's numbers. `outer` is that of the arrow function around it. */
  sourceOf(element: Value, outer: string | undefined): string {
    this.#seed ??= Array.from({ length: SEED_DRAWS }, () => this.environment.random()).join();
    this.work.spend(HASH_COST);
    this.work.spendOn(element, 5);
    return createHash('sha256')
      .update(`${outer ?? this.#seed} ${withoutTags(encode(element))}`)
      .digest('base64');
  }

  /** The source's next numbers, each from 0 up to, but not including, 1. */
  next(source: string): number[] {
    const count = this.#used.get(source) ?? 0;
    this.#used.set(source, count + 1);
    this.work.spend(2 * HASH_COST);
    const outputLength = NUMBERS_PER_BLOCK * BYTES_PER_NUMBER;
    const block = createHash('shake256', { outputLength }).update(`${source} ${count}`).digest();
    return Array.from(
      { length: NUMBERS_PER_BLOCK },
      (_, at) => block.readUIntBE(at * BYTES_PER_NUMBER, BYTES_PER_NUMBER) / 256 ** BYTES_PER_NUMBER,
    );
  }
}
