// What operators and functions cost inside an arrow function. Each is paid for before it starts, apart from its result.
import type { BinaryOperator } from '../ast.ts';
import { isContainer, type Value } from '../values/value.ts';
import { type Work, weighDigits } from './work.ts';

/** These take memory, which the limit on work has to bound as well. */
export const NEW_LIST = 6;
export const NEW_MAP = 12;

const AS_JSON = 5;
const POWER = 30;

/** For a value that is written as text. */
function spendOnText(work: Work, value: Value): void {
  work.spendOn(value, isContainer(value) ? AS_JSON : 2);
}

/** For a value that is read as a number. */
export function spendOnNumber(work: Work, value: Value): void {
  if (typeof value === 'string') work.spend(value.length < 16 ? 6 : weighDigits(value.length));
  else if (!isContainer(value)) work.spendOn(value);
}

const EQUALITIES: readonly BinaryOperator[] = ['==', '!=', '===', '!=='];
const COMPARISONS: readonly BinaryOperator[] = [...EQUALITIES, '<', '<=', '>', '>='];

export function spendOnOperator(work: Work, operator: BinaryOperator, left: Value, right: Value): void {
  if ((left === null || right === null) && EQUALITIES.includes(operator)) return;
  if (operator === '**') work.spend(POWER);
  const isJoin = operator === '+' && (typeof left === 'string' || typeof right === 'string');
  const areAlike = isContainer(left) ? isContainer(right) : typeof left === 'string' && typeof right === 'string';
  const isByContent = areAlike && COMPARISONS.includes(operator);
  for (const side of [left, right]) {
    if (isJoin) spendOnText(work, side);
    else if (isByContent) work.spendOn(side);
    else spendOnNumber(work, side);
  }
}

interface Cost {
  /** For each call. */
  readonly fixed?: number;
  /** How many times over it goes through its arguments and its result. */
  readonly times?: number;
  /** It takes a part of its first argument without going through the rest. */
  readonly isLookup?: true;
  /** How many more times it may go through its second argument, for each element or character of its first. */
  readonly second?: number;
}

const LOOKUP: Cost = { isLookup: true };
const SEARCH = 1 / 16;

/** Any other function goes through its arguments and its result once. */
const COSTS: Readonly<Record<string, Cost>> = {
  'array.length': LOOKUP,
  'list.slice': LOOKUP,
  'map.get': LOOKUP,
  'map.has': LOOKUP,
  'text.substring': LOOKUP,
  'array.range': { times: 2 },
  'base64.decode': { fixed: 40, times: 2 },
  'base64.encode': { fixed: 10 },
  'json.decode': { fixed: 10, times: 4 },
  'json.encode': { times: AS_JSON },
  'list.contains': { second: 0.5 },
  'list.pluck': { second: 0.5 },
  'list.flatten': { times: 2 },
  'list.sort': { times: 20 },
  'list.unique': { times: 12 },
  'map.merge': { times: 2 },
  'map.mergeNested': { times: 2 },
  'math.pow': { fixed: POWER },
  'math.round': { fixed: 30 },
  'math.sum': { times: 2 },
  'text.contains': { times: 2, second: SEARCH },
  'text.findAll': { times: 2, second: SEARCH },
  'text.from': { times: AS_JSON },
  'text.join': { times: AS_JSON },
  'text.replaceAll': { times: 12, second: SEARCH },
  'text.split': { times: 2, second: SEARCH },
  'text.toLower': { times: 2 },
  'text.toUpper': { times: 2 },
  'text.urlDecode': { times: 8 },
  'text.urlEncode': { times: 8 },
  'text.urlEncodePlus': { times: 8 },
  'time.add': { fixed: 150 },
  'time.between': { fixed: 400 },
  'time.date': { fixed: 50 },
  'time.format': { fixed: 60, times: 40 },
  'time.parse': { fixed: 100 },
  'time.parts': { fixed: 100 },
  'time.startOf': { fixed: 150 },
};

const PER_CALL = 4;

export function spendOnCall(work: Work, name: string, args: readonly Value[], call: () => Value): Value {
  const { fixed = 0, times = 1, isLookup, second } = COSTS[name] ?? {};
  work.spend(PER_CALL + fixed);
  for (const arg of isLookup ? args.slice(1) : args) work.spendOn(arg, times);
  if (second) work.spendOn(args[1] ?? null, second * (args[0] as string | Value[]).length);
  const result = call();
  if (!isLookup) work.spendOn(result, times);
  else if (name === 'list.slice') work.spend(NEW_LIST + (result as Value[]).length);
  return result;
}
