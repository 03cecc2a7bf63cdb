import type { Value } from '../values/value.ts';
import { alike, asText, Loose } from './loose.ts';
import { contains, isEqual, order } from './python/compare.ts';
import { keyOf } from './python/sequences.ts';
import { View } from './views.ts';

/** What a term gives before anything asks for it as a value. */
export type Operand = Value | Loose | View;

const opened = (side: Operand): Value | Loose => (side instanceof View ? side.whole() : side);

/** Applies a comparison operator. */
export function relate(operator: string, left: Operand, right: Operand): boolean {
  if (operator === 'contains') return holds(left, opened(right));
  if (operator === 'in' || operator === 'not in') return holds(right, opened(left)) === (operator === 'in');
  const [first, second] = [opened(left), opened(right)];
  if (operator === '==' || operator === '!=') return isEqual(...facing(first, second)) === (operator === '==');
  if (operator === 'is' || operator === 'is not') return isSame(...facing(first, second)) === (operator === 'is');
  const sign = order(...alike(first, second));
  return sign === 0 ? operator.endsWith('=') : sign < 0 === operator.startsWith('<');
}

const isSame = (left: Value, right: Value): boolean =>
  typeof left === 'string' ? isEqual(left, right) : Object.is(left, right);

function facing(left: Value | Loose, right: Value | Loose): [Value, Value] {
  return [left instanceof Loose ? left.against(right) : left, right instanceof Loose ? right.against(left) : right];
}

function holds(whole: Operand, part: Value | Loose): boolean {
  if (whole instanceof View) return whole.visible(keyOf(asText(part))) !== undefined;
  if (Array.isArray(whole) && part instanceof Loose) return contains(whole, part.text) || contains(whole, part.exact());
  return contains(asText(whole), asText(part));
}
