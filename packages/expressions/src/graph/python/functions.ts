import { formatCount, type Limits } from '../../limits.ts';
import { mapFrom } from '../../values/keys.ts';
import type { Value, ValueMap } from '../../values/value.ts';
import { isEqual, setOf } from './compare.ts';
import { format, MAX_WIDTH } from './format.ts';
import { fromNumeric, type Numeric, numericOf, readNumber, toFloat } from './numbers.ts';
import { applyBinary } from './operators.ts';
import { pythonText } from './render.ts';
import { elementsOf, keyOf, lengthOf } from './sequences.ts';
import { type Callable, fail, isTrue, needText, shaped, typeName } from './types.ts';

const MAX_RANGE = 10_000;

/** Text counts as the number that it spells, in which `_` may group the digits. */
function readNumeric(value: Value): Numeric | undefined {
  return numericOf(typeof value === 'string' ? (readNumber(value.replace(/(?<=\d)_(?=\d)/g, '')) ?? null) : value);
}

function toInteger(value: Value): bigint {
  const numeric = readNumeric(value);
  if (typeof numeric === 'bigint') return numeric;
  if (typeof value === 'string') return fail('the text is not an integer');
  return numeric === undefined ? fail(`${typeName(value)} is not an integer`) : BigInt(Math.trunc(numeric));
}

function float(value: Value): Value {
  const numeric = readNumeric(value);
  return fromNumeric(
    toFloat(numeric ?? fail(`${typeof value === 'string' ? 'the text' : typeName(value)} is not a number`)),
  );
}

function range(args: Value[]): Value[] {
  const [start = 0n, end = 0n, step = 1n] = (args.length === 1 ? [0, ...args] : args).map(toInteger);
  if (step === 0n) fail('the step of a range cannot be zero');
  const count = Number((end - start + step + (step > 0 ? -1n : 1n)) / step);
  if (count > MAX_RANGE) fail(`a range has at most ${formatCount(MAX_RANGE)} numbers`);
  return Array.from({ length: count }, (_, index) => fromNumeric(start + BigInt(index) * step));
}

function pad([value, width = 0, filler = '0']: [Value, ...Value[]], limits: Limits): string {
  const wanted = Number(toInteger(width));
  if (wanted > MAX_WIDTH) fail(`pad takes a width up to ${MAX_WIDTH}`);
  const text = pythonText(value, limits);
  const [char = '0'] = pythonText(filler, limits);
  return char.repeat(Math.max(0, wanted - lengthOf(text))) + text;
}

function dict(source: Value, limits: Limits): ValueMap {
  if (source instanceof Map) return new Map(source);
  const entries = elementsOf(source, limits).map((pair): [string, Value] => {
    const [key = null, value = null] = lengthOf(pair) === 2 ? elementsOf(pair, limits) : fail('dict needs pairs');
    return [keyOf(key), value];
  });
  return mapFrom(entries);
}

export const PYTHON_FUNCTIONS: ReadonlyMap<string, Callable> = new Map(
  Object.entries<Callable>({
    lower: [1, 1, ([value], limits) => pythonText(value ?? '', limits).toLowerCase()],
    upper: [1, 1, ([value], limits) => pythonText(value ?? '', limits).toUpperCase()],
    len: [1, 1, ([value]) => lengthOf(value)],
    str: [0, 1, ([value = ''], limits) => pythonText(value, limits)],
    int: [0, 1, ([value = 0]) => fromNumeric(toInteger(value))],
    float: [0, 1, ([value = 0]) => float(value)],
    bool: [0, 1, ([value = false]) => isTrue(value)],
    list: [0, 1, ([value = []], limits) => elementsOf(value, limits)],
    tuple: [0, 1, ([value = []], limits) => shaped('tuple', elementsOf(value, limits))],
    set: [0, 1, ([value = []], limits) => setOf(elementsOf(value, limits))],
    dict: [0, 1, ([value = []], limits) => dict(value, limits)],
    add: [2, 2, ([left, right = null], limits) => applyBinary('+', left, right, limits)],
    eq: [2, 2, ([left, right = null]) => isEqual(left, right)],
    pad: [2, 3, pad],
    range: [1, 3, range],
    format: [1, 2, ([value, spec = ''], limits) => format(value, needText(spec, 'format'), limits)],
  }),
);
