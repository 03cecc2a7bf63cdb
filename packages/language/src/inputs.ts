import {
  checkLimit,
  checkListLengths,
  compareNumbers,
  compilePattern,
  decode,
  encode,
  exactNumber,
  isNumber,
  type Limits,
  Numeral,
  parseJson,
  TooManyContainers,
  type Value,
  ValueError,
  type ValueMap,
  withoutWholeFloats,
  withSuggestion,
} from '@stepwell/expressions';
import type { Input, Program } from './program.ts';
import { type Conformed, type ConformOptions, conform, type Fault, formatTrail } from './schemas/conform.ts';
import { namesNull } from './schemas/schema.ts';

/** A run's inputs are not what its workflow declares. The message names every input at fault, a line each. */
export class InputError extends Error {
  override readonly name = 'InputError';

  /** `errors` has the same faults, each with its field of a start's request. */
  constructor(
    message: string,
    readonly errors?: readonly { readonly field: string; readonly detail: string }[],
  ) {
    super(message);
  }
}

/** A job file's `min` and `max`. */
export function faultOfRange({ min, max }: Input, value: Value, isMasked = false): string | undefined {
  if (min === undefined && max === undefined) return undefined;
  const [size, unit] =
    typeof value === 'string'
      ? [Buffer.byteLength(value), ' bytes long']
      : [isNumber(value) ? value : Number(value), ''];
  const found = isMasked && !unit ? '' : `, but is ${size}`;
  if (min !== undefined && compareNumbers(size, exactNumber(String(min))) < 0)
    return `must be at least ${min}${unit}${found}`;
  if (max !== undefined && compareNumbers(size, exactNumber(String(max))) > 0)
    return `must be at most ${max}${unit}${found}`;
  return undefined;
}

export function conformInput(input: Input, given: Value, options: ConformOptions = {}): Conformed {
  const conformed = conform(input, given, options);
  const text = conformed.faults.length === 0 && faultOfRange(input, given, options.isMasked);
  return text ? { value: given, faults: [{ trail: [], text }] } : conformed;
}

export const describeInputFault = (name: string, { trail, text }: Fault): string =>
  `the input "${formatTrail(trail, name)}" ${text}`;

const BEGINNINGS = [
  ['number', /^\s*[-\d]/],
  ['boolean', /^\s*[tf]/i],
  ['array', /^\s*\[/],
  ['object', /^\s*\{/],
] as const;

type Kind = (typeof BEGINNINGS)[number][0] | 'string';

const kindOf = (json: string): Kind => BEGINNINGS.find(([, beginning]) => beginning.test(json))?.[0] ?? 'string';

/** Without a default, an input is taken for text. */
export const typeOfDefault = ({ defaultJson = '' }: Input): Kind => kindOf(defaultJson);

/** An input with no type is read like its default. Otherwise a 7 that is typed for a default of 1 would be text. */
function readLikeDefault(input: Input, text: string): Value {
  const type = typeOfDefault(input);
  if (type === 'string' || kindOf(text) !== type) return text;
  try {
    return parseJson(type === 'boolean' ? text.toLowerCase() : text);
  } catch (error) {
    if (error instanceof TooManyContainers || !(error instanceof ValueError)) throw error;
    return text;
  }
}

/** Reads `--input name=text` as the declared type. Text that is not of that type stays text, for `checkInputs`. */
export function readInput(program: Pick<Program, 'inputs' | 'hasLooseInputs'>, name: string, text: string): Value {
  const input = program.inputs.find((one) => one.name === name);
  const type = input?.type;
  if (!input || type === 'string' || type === 'file') return text;
  if (!type && !(input.types ?? input.anyOf)) return readLikeDefault(input, text);
  // Where several types are possible, text that fits is taken as it is.
  if (!type && conform(input, text).faults.length === 0) return text;
  try {
    return parseJson(type === 'boolean' ? text.toLowerCase() : text, { keepsWholeFloats: program.hasLooseInputs });
  } catch (error) {
    const isOverLimit = error instanceof TooManyContainers && (!type || type === 'array' || type === 'object');
    if (isOverLimit || !(error instanceof ValueError)) throw error;
    return text;
  }
}

function checkSize(name: string, value: Value, limits: Limits): void {
  checkLimit(limits, 'valueBytes', Buffer.byteLength(encode(checkListLengths(value, limits))), `the input "${name}"`);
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
  const faults = obstacles.map((detail) => ({ field: 'inputs', detail }));
  const add = (name: string, detail: string): number => faults.push({ field: `inputs.${name}`, detail });
  for (const [name, value] of given) {
    if (!hasLooseInputs && declared.length > 0 && !declared.includes(name)) {
      add(name, withSuggestion(`${program.name} has no input "${name}"`, name, declared));
    }
    try {
      checkSize(name, value, limits);
    } catch (error) {
      add(name, (error as ValueError).message);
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
    const takesNull = read === null && namesNull(input);
    const value = takesNull ? null : (read ?? (input.defaultJson === undefined ? null : decode(input.defaultJson)));
    if (value === null) {
      if (input.required && !takesNull) add(input.name, `the input "${input.name}" is required`);
      continue;
    }
    try {
      const isMasked = program.maskedInputs?.includes(input.name);
      const conformed = conformInput(hasLooseInputs ? { name: input.name, required: false } : input, value, {
        limits,
        isMasked,
      });
      for (const fault of conformed.faults) add(input.name, describeInputFault(input.name, fault));
      if (conformed.value !== value) checkSize(input.name, conformed.value, limits);
      inputs.set(input.name, conformed.value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      add(input.name, error.message);
    }
  }
  if (faults.length > 0) throw new InputError(faults.map(({ detail }) => detail).join('\n'), faults);
  return inputs;
}

/** Refuses a ref that the workflow's patterns do not admit. In a pattern, `*` stands for any text. */
export function checkRef({ name, refs }: Program, ref: string | undefined): void {
  const matches = (pattern: string): boolean => {
    const parts = pattern.split('*').map((part) => part.replace(/[^\w\s\P{ASCII}]/gu, '\\$&'));
    return compilePattern(`(?s)^${parts.join('.*')}$`).test(ref ?? '');
  };
  if (!refs || (ref !== undefined && refs.some(matches))) return;
  const detail = `${name} needs a ref that matches ${refs.join(' or ')}${ref === undefined ? '' : `, which "${ref}" does not`}`;
  throw new InputError(detail, [{ field: 'ref', detail }]);
}
