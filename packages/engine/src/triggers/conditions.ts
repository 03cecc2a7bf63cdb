// Computes a trigger's `when` and `key` for one event.
import {
  describe,
  type Environment,
  type Expression,
  encode,
  evaluate,
  formatCount,
  joinText,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import type { Gather, Shaping } from '@stepwell/language';
import { random } from '../random.ts';
import { lookUp } from './inputs.ts';

const MAX_KEY_LENGTH = 4096;

type Surroundings = Pick<Environment, 'limits' | 'now'>;

export const asText = (value: Value | undefined): string | undefined =>
  value === undefined || value === null || value === '' ? undefined : typeof value === 'string' ? value : encode(value);

function compute(expression: Expression, facts: ValueMap, { limits, now }: Surroundings): Value {
  const edit = (): never => {
    throw new ValueError('it may not change the event');
  };
  const read = (name: string): Value | undefined => (name === 'trigger' ? facts : facts.get(name));
  return evaluate(expression, { limits, now, random, read, edit });
}

function naming<T>(key: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new ValueError(`the trigger's "${key}" cannot be computed: ${error.message}`, error.code);
  }
}

/** Whether the trigger's `when` lets the event through. Throws a ValueError if that cannot be told. */
export function passes({ when = [], condition }: Shaping, facts: ValueMap, surroundings: Surroundings): boolean {
  if (!condition) return when.every(([path, values]) => values.includes(asText(lookUp(facts, path)) ?? ''));
  return naming('when', () => {
    const value = compute(condition, facts, surroundings);
    if (typeof value === 'boolean') return value;
    throw new ValueError(`it must be true or false, but is ${describe(value)}`);
  });
}

/** Throws a ValueError if the event lacks any part of the key, since unrelated events would then replace each other. */
export function gatheringKey({ key }: Gather, facts: ValueMap, surroundings: Surroundings): string | null {
  if (!key) return null;
  return naming('key', () => {
    const parts = (key.kind === 'template' ? key.parts : [key]).map((part) => compute(part, facts, surroundings));
    if (parts.includes(null)) throw new ValueError('what it reads is missing or null');
    const text = joinText(parts, '', surroundings.limits);
    if (text.length > MAX_KEY_LENGTH) throw new ValueError(`it has over ${formatCount(MAX_KEY_LENGTH)} characters`);
    return text;
  });
}
