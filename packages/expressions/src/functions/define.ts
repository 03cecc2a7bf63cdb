import { finite } from '../arithmetic.ts';
import type { Work } from '../arrows/work.ts';
import { ValueError } from '../errors.ts';
import type { Limits } from '../limits.ts';
import type { Edit, Key } from '../values/edit.ts';
import { type AnyNumber, isNumber, isWhole, Numeral } from '../values/numeral.ts';
import { rowsOf } from '../values/rows.ts';
import { describe, isContainer, type Value, type ValueMap } from '../values/value.ts';

/** The clock and the randomness are given, so that evaluating is deterministic. */
export interface Environment {
  readonly limits: Limits;
  /** Milliseconds since 1970. */
  readonly now: number;
  /** A number from 0 up to, but not including, 1. */
  random(): number;
  /** Only inside an arrow function, for a function whose cost the sizes of its arguments do not tell. */
  readonly work?: Work;
  /**
   * Called between pieces of work that each take a few seconds at most, and with `isLong` before one that may take more.
   * It may throw, to have the whole computation done again where there is time for it.
   */
  pace?(isLong?: boolean): void;
}

interface Types {
  any: Value;
  /** A numeral comes as the nearest double. */
  number: number;
  exact: AnyNumber;
  integer: number;
  text: string;
  key: Key;
  list: Value[];
  map: ValueMap;
  container: Value[] | ValueMap;
  /** It is no value, and so never among the computed arguments. */
  arrow: never;
}

const TYPES: Record<keyof Types, { name: string; admits(value: Value): boolean; fromNumeral?(text: string): Value }> = {
  any: { name: 'a value', admits: () => true },
  number: { name: 'a number', admits: isNumber, fromNumeral: (text) => finite(Number(text)) },
  exact: { name: 'a number', admits: isNumber },
  integer: { name: 'a whole number', admits: isWhole, fromNumeral: (text) => finite(Number(text)) },
  text: { name: 'text', admits: (value) => typeof value === 'string' },
  key: {
    name: 'text or a number',
    admits: (value) => typeof value === 'string' || isNumber(value),
    fromNumeral: String,
  },
  list: { name: 'a list', admits: Array.isArray },
  map: { name: 'a map', admits: (value) => value instanceof Map && !rowsOf(value) },
  container: { name: 'a list or a map', admits: (value) => isContainer(value) && !rowsOf(value) },
  arrow: { name: 'an arrow function', admits: () => false },
};

type Parameter = keyof Types | `${keyof Types}?`;
type Argument<P> = P extends `${infer T extends keyof Types}?` ? Types[T] | undefined : Types[P & keyof Types];
type Arguments<P extends readonly Parameter[]> = { [I in keyof P]: Argument<P[I]> };
type Body<Args, Result> = (args: Args, environment: Environment) => Result;

interface ComputingFunction {
  readonly parameters: readonly Parameter[];
  readonly compute: Body<Value[], Value>;
  readonly checks?: Checks;
}

/** By an argument's position, what throws a ValueError for text that the function would refuse there. */
type Checks = Readonly<Record<number, (text: string) => unknown>>;

/** Gives its first argument with some edits, which can be made to a copy or to the variable itself. */
export interface EditingFunction {
  readonly parameters: readonly Parameter[];
  readonly edits: Body<Value[], Edit[]>;
  readonly alwaysInPlace: boolean;
}

export type Arrow = (element: Value, index: number) => Value;

/** Goes through a list with an arrow function. */
export interface WalkingFunction {
  readonly parameters: readonly Parameter[];
  readonly walk: (list: Value[], arrow: Arrow, work: Work, limits: Limits) => Value;
}

export type FunctionDefinition = ComputingFunction | EditingFunction | WalkingFunction;
export type Library = Readonly<Record<string, FunctionDefinition>>;

/** What the manual says of a function. */
interface About {
  readonly parameters: readonly { readonly name: string; readonly wanted: string; readonly isOptional: boolean }[];
  readonly gives: string;
}

/** Functions that an expression can call, and that the manual therefore lists. */
export type PublicLibrary = Readonly<Record<string, FunctionDefinition & { readonly about: About }>>;

const typeOf = (parameter: Parameter = 'any') => TYPES[parameter.replace('?', '') as keyof Types];

/** `names` are those of the parameters, with commas between them. */
export function described(names: string, gives: string, definition: FunctionDefinition): PublicLibrary[string] {
  const parameters = definition.parameters.map((parameter, index) => ({
    name: names.split(', ')[index] ?? 'value',
    wanted: typeOf(parameter).name,
    isOptional: parameter.endsWith('?'),
  }));
  return { ...definition, about: { parameters, gives } };
}

export function computing<const P extends readonly Parameter[]>(
  parameters: P,
  compute: Body<Arguments<P>, Value>,
): ComputingFunction {
  return { parameters, compute: compute as Body<unknown, Value> };
}

/** Has arguments that are written out checked when the file is loaded. */
export function checking(checks: Checks, definition: ComputingFunction): FunctionDefinition {
  return { ...definition, checks };
}

export function editing<const P extends readonly ['list' | 'map' | 'container', ...Parameter[]]>(
  parameters: P,
  edits: Body<Arguments<P>, Edit[]>,
  { alwaysInPlace = false } = {},
): FunctionDefinition {
  return { parameters, edits: edits as Body<unknown, Edit[]>, alwaysInPlace };
}

export function walking(walk: WalkingFunction['walk']): FunctionDefinition {
  return { parameters: ['list', 'arrow'], walk };
}

/** Gives the arguments as the function takes them. */
export function readArguments(name: string, { parameters }: FunctionDefinition, args: readonly Value[]): Value[] {
  return args.map((value, index) => {
    const type = typeOf(parameters[index]);
    if (type.admits(value)) return value instanceof Numeral ? (type.fromNumeral?.(value.text) ?? value) : value;
    const found = isNumber(value) ? value : describe(value);
    throw new ValueError(`${name} needs ${type.name} as argument ${index + 1}, but got ${found}`);
  });
}
