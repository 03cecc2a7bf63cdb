// Arrow functions are the only way in which an expression repeats anything, so what they do is counted. A count, unlike a
// clock, gives every worker and every replay the same outcome. A unit is about as much work as reading one variable.
import { ValueError } from '../errors.ts';
import { type Limits, nameLimit } from '../limits.ts';
import { Numeral } from '../values/numeral.ts';
import type { Value } from '../values/value.ts';

const CHARACTERS_PER_UNIT = 16;
const PER_CONTAINER = 3;

/** Exact arithmetic goes through text, and takes more than linear time. */
export const weighDigits = (count: number): number => 20 + count + count ** 2 / 1000;

/** The work of going through a value once. It stops once past `most`, since a value can repeat a large part many times. */
function weigh(value: Value, most: number): number {
  if (typeof value === 'string') return 1 + value.length / CHARACTERS_PER_UNIT;
  if (typeof value === 'number')
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? 1 : weighDigits(Math.ceil(Math.log10(Math.abs(value))));
  if (typeof value !== 'object' || value === null) return 1;
  if (value instanceof Numeral) return weighDigits(value.text.length);
  let weight = PER_CONTAINER;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && weight <= most; at += 1) weight += weigh(value[at] ?? null, most - weight);
    return weight;
  }
  for (const [key, element] of value) {
    weight += weigh(key, most) + weigh(element, most - weight);
    if (weight > most) break;
  }
  return weight;
}

/** What the arrow functions of one expression may still do. */
export class Work {
  #left: number;

  constructor(private readonly limits: Limits) {
    this.#left = limits.expressionWork;
  }

  spend(units: number): void {
    this.#left -= units;
    if (this.#left >= 0) return;
    const advice = 'look things up in a map from list.groupBy rather than in a list, or take the list in parts';
    throw new ValueError(`this would go over ${nameLimit(this.limits, 'expressionWork')}; ${advice}`, 'limit');
  }

  /** Pays for going through the whole value, `times` over. */
  spendOn(value: Value, times = 1): void {
    if (times > 0) this.spend(weigh(value, this.#left / times) * times);
  }
}
