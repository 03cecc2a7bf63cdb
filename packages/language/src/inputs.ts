import {
  checkLimit,
  checkListLengths,
  compareNumbers,
  compilePattern,
  decode,
  describe,
  encode,
  exactNumber,
  fileOf,
  isNumber,
  isWhole,
  type Limits,
  Numeral,
  parseJson,
  shorten,
  TooManyContainers,
  type Value,
  ValueError,
  type ValueMap,
  withoutWholeFloats,
  withSuggestion,
} from '@stepwell/expressions';
import type { Input, InputType, Program } from './program.ts';

/** A run's inputs are not what its workflow declares. The message names every input at fault, a line each. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

const TYPES: Record<InputType, { name: string; admits(value: Value): boolean }> = {
  string: { name: 'text', admits: (value) => typeof value === 'string' },
  number: { name: 'a number', admits: isNumber },
  integer: { name: 'a whole number', admits: isWhole },
  boolean: { name: 'true or false', admits: (value) => typeof value === 'boolean' },
  object: { name: 'a JSON object', admits: (value) => value instanceof Map },
  array: { name: 'a JSON array', admits: Array.isArray },
  file: { name: 'a file', admits: (value) => fileOf(value) !== undefined },
  null: { name: 'null', admits: (value) => value === null },
};

/** Completes a sentence that starts with the input's name. */
export function faultOfInput(
  { type, enumJson, pattern, min, max }: Input,
  value: Value,
  isMasked = false,
): string | undefined {
  const found = (): string =>
    (typeof value === 'object' && !isNumber(value)) || isMasked ? describe(value) : shorten(encode(value), 60);
  if (type && !TYPES[type].admits(value)) return `must be ${TYPES[type].name}, but is ${found()}`;
  if (enumJson && !enumJson.includes(encode(value))) return `must be one of ${enumJson.join(', ')}, but is ${found()}`;
  if (pattern !== undefined && !compilePattern(pattern).test(String(value)))
    return `must match ${pattern}, but is ${found()}`;
  const [size, unit] =
    typeof value === 'string'
      ? [Buffer.byteLength(value), ' bytes long']
      : [isNumber(value) ? value : Number(value), ''];
  if (min !== undefined && compareNumbers(size, exactNumber(String(min))) < 0)
    return `must be at least ${min}${unit}, but is ${size}`;
  if (max !== undefined && compareNumbers(size, exactNumber(String(max))) > 0)
    return `must be at most ${max}${unit}, but is ${size}`;
  return undefined;
}

/** Reads `--input name=text` as the declared type. Text that is not of that type stays text, for `checkInputs`. */
export function readInput(program: Pick<Program, 'inputs' | 'hasLooseInputs'>, name: string, text: string): Value {
  const { type = 'string' } = program.inputs.find((input) => input.name === name) ?? {};
  if (type === 'string' || type === 'file') return text;
  try {
    return parseJson(type === 'boolean' ? text.toLowerCase() : text, { keepsWholeFloats: program.hasLooseInputs });
  } catch (error) {
    const isOverLimit = error instanceof TooManyContainers && (type === 'array' || type === 'object');
    if (isOverLimit || !(error instanceof ValueError)) throw error;
    return text;
  }
}

/** Gives the inputs that a run starts with: those given, checked, and the defaults of the rest. */
export function checkInputs(
  program: Pick<Program, 'name' | 'inputs' | 'hasLooseInputs' | 'obstacles' | 'maskedInputs'>,
  offered: ValueMap,
  limits: Limits,
): ValueMap {
  const { hasLooseInputs, obstacles = [] } = program;
  const given = hasLooseInputs ? offered : (withoutWholeFloats(offered) as ValueMap);
  const declared = program.inputs.map(({ name }) => name);
  const faults = [...obstacles];
  for (const [name, value] of given) {
    if (!hasLooseInputs && declared.length > 0 && !declared.includes(name)) {
      faults.push(withSuggestion(`${program.name} has no input "${name}"`, name, declared));
    }
    try {
      checkLimit(
        limits,
        'valueBytes',
        Buffer.byteLength(encode(checkListLengths(value, limits))),
        `the input "${name}"`,
      );
    } catch (error) {
      faults.push((error as ValueError).message);
    }
  }

  const inputs = new Map(given);
  for (const input of program.inputs) {
    const sent = given.get(input.name);
    // A sender cannot be made to put quotes around an id that the workflow wants as text.
    const written =
      input.type === 'string' && !hasLooseInputs && sent instanceof Numeral && sent.isInteger ? sent.text : sent;
    const read =
      input.takesNumericText && typeof written === 'string' ? readInput(program, input.name, written) : written;
    const value = read ?? (input.defaultJson === undefined ? null : decode(input.defaultJson));
    const isMissing = input.required && !(input.type === 'null' && given.has(input.name));
    const fault =
      value === null
        ? isMissing && 'is required'
        : !hasLooseInputs && faultOfInput(input, value, program.maskedInputs?.includes(input.name));
    if (fault) faults.push(`the input "${input.name}" ${fault}`);
    if (value !== null) inputs.set(input.name, value);
  }
  if (faults.length > 0) throw new InputError(faults.join('\n'));
  return inputs;
}

/** Refuses a ref that the workflow's patterns do not admit. In a pattern, `*` stands for any text. */
export function checkRef({ name, refs }: Program, ref: string | undefined): void {
  const matches = (pattern: string): boolean => {
    const parts = pattern.split('*').map((part) => part.replace(/[^\w\s\P{ASCII}]/gu, '\\$&'));
    return compilePattern(`(?s)^${parts.join('.*')}$`).test(ref ?? '');
  };
  if (!refs || (ref !== undefined && refs.some(matches))) return;
  throw new InputError(
    `${name} needs a ref that matches ${refs.join(' or ')}${ref === undefined ? '' : `, which "${ref}" does not`}`,
  );
}
