import { compilePattern, equals, isNumber, type Value } from '@stepwell/expressions';

export const MATCHERS = ['$contains', '$matches'];

/** With `whole` a map has no keys but the pattern's; with `part` it may have more, at any depth. */
export type Extent = 'whole' | 'part';

function operandOf(pattern: Value, matcher: string): Value | undefined {
  return pattern instanceof Map && pattern.size === 1 ? pattern.get(matcher) : undefined;
}

/** A key that is missing counts as null where the pattern is a part, as it does in an expression. */
export function matches(pattern: Value, actual: Value, extent: Extent): boolean {
  const [part, regex] = MATCHERS.map((matcher) => operandOf(pattern, matcher));
  if (part !== undefined) return contains(actual, part);
  if (regex !== undefined) return typeof actual === 'string' && compilePattern(String(regex)).test(actual);
  if (Array.isArray(pattern)) {
    if (!Array.isArray(actual) || actual.length !== pattern.length) return false;
    return pattern.every((one, index) => matches(one, actual[index] ?? null, extent));
  }
  if (!(pattern instanceof Map)) return equals(pattern, actual);
  if (!(actual instanceof Map) || (extent === 'whole' && actual.size !== pattern.size)) return false;
  return [...pattern].every(
    ([key, one]) => (extent === 'part' || actual.has(key)) && matches(one, actual.get(key) ?? null, extent),
  );
}

function contains(actual: Value, part: Value): boolean {
  if (typeof actual === 'string') return (typeof part !== 'object' || isNumber(part)) && actual.includes(String(part));
  if (Array.isArray(actual)) return actual.some((element) => matches(part, element, 'part'));
  return actual instanceof Map && matches(part, actual, 'part');
}

/** The pattern and the value, made alike wherever they match, so that only what is wrong tells them apart. */
export function align(pattern: Value, actual: Value, extent: Extent): [expected: Value, actual: Value] {
  if (matches(pattern, actual, extent)) return [pattern, pattern];
  if (Array.isArray(pattern) && Array.isArray(actual)) {
    const pairs = actual.slice(0, pattern.length).map((one, index) => align(pattern[index] ?? null, one, extent));
    return [pattern, actual.map((one, index) => pairs[index]?.[1] ?? one)];
  }
  const part = operandOf(pattern, '$contains');
  if (part instanceof Map && actual instanceof Map) return align(part, actual, 'part');
  if (!(pattern instanceof Map && actual instanceof Map)) return [pattern, actual];
  if (MATCHERS.some((matcher) => pattern.has(matcher))) return [pattern, actual];
  const [left, right] = [new Map(pattern), new Map<string, Value>()];
  for (const [key, one] of pattern) {
    const found = actual.get(key) ?? null;
    if (!actual.has(key) && (extent === 'whole' || one !== null)) continue;
    const [expected, aligned] = align(one, found, extent);
    left.set(key, expected);
    right.set(key, aligned);
  }
  const others = extent === 'whole' ? [...actual].filter(([key]) => !pattern.has(key)) : [];
  return [left, new Map([...right, ...others])];
}
