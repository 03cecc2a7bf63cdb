// A run's inputs, as the command line gives them.

import {
  closest,
  type Limits,
  parseJson,
  shorten,
  ValueError,
  type ValueMap,
  withoutWholeFloats,
} from '@stepwell/expressions';
import { checkInputs, conformInput, type Input, InputError, type Program, readInput } from '@stepwell/language';
import { readText } from '@stepwell/workspace';
import { UsageError, withNext } from '../errors.ts';
import { again, type Change } from '../output/command-line.ts';
import { standInForFiles } from './file-inputs.ts';

export interface InputOptions {
  readonly input?: readonly string[];
  readonly inputs?: string;
}

/** `--inputs` with each `--input` on top, once they have been checked. */
export function readInputs(program: Program, options: InputOptions, limits: Limits): ValueMap {
  const given = readGiven(program, options, limits);
  try {
    checkInputs(program, given, limits);
    return given;
  } catch (error) {
    if (!(error instanceof InputError) || program.obstacles?.length) throw error;
    throw withNext(error, 'With the inputs that it takes', againWithInputs(program, options, limits));
  }
}

/**
 * This command again, with its inputs put right: a slip in a name is corrected, and a value that is missing, refused or
 * masked becomes a placeholder in capitals.
 */
export function againWithInputs(
  program: Program,
  options: InputOptions,
  limits: Limits,
  { without = [] }: Pick<Change, 'without'> = {},
): string | undefined {
  const { inputs: declared, maskedInputs = [], hasLooseInputs } = program;
  const names = declared.map(({ name }) => name);
  const isOpen = hasLooseInputs || names.length === 0;
  const pairs = new Map<string, string>();
  for (const [typed, text] of (options.input ?? []).map(splitPair)) {
    const name = isOpen ? typed : closest(typed, names);
    if (name !== undefined) pairs.set(name, text);
  }

  const input = [...pairs].map((pair) => pair.join('='));
  const given = withoutWholeFloats(readGiven(program, { ...options, input }, limits)) as ValueMap;
  const hidesJson = maskedInputs.some((name) => given.has(name)) && options.inputs?.startsWith('@') === false;
  for (const one of declared) {
    const value = given.get(one.name) ?? null;
    const isLacking = one.required && one.defaultJson === undefined;
    const isWrong = value === null ? isLacking : !hasLooseInputs && conformInput(one, value).faults.length > 0;
    if (isWrong) pairs.set(one.name, placeholderOf(one));
  }
  for (const name of maskedInputs) if (pairs.has(name)) pairs.set(name, 'SECRET');
  const adding = [
    ...(options.inputs === undefined ? [] : ['--inputs', hidesJson ? 'JSON' : options.inputs]),
    ...[...pairs].flatMap((pair) => ['--input', pair.join('=')]),
  ];
  return again({ without: ['input', 'inputs', ...without], adding });
}

function placeholderOf({ types, anyOf, type = 'string' }: Input): string {
  if (type === 'string' && (anyOf ?? types?.includes('string') === false)) return 'JSON';
  return type === 'string' ? 'TEXT' : type === 'file' ? 'PATH' : type.toUpperCase();
}

function splitPair(pair: string): [name: string, text: string] {
  const at = pair.indexOf('=');
  if (at < 1) throw new UsageError(`--input takes name=value, but got "${shorten(pair, 60)}".`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function readGiven(program: Program, { input = [], inputs }: InputOptions, limits: Limits): ValueMap {
  const given = inputs === undefined ? new Map() : readInputsJson(inputs, limits);
  for (const [name, text] of input.map(splitPair)) given.set(name, readInput(program, name, text));
  return standInForFiles(program, given, limits);
}

function readInputsJson(option: string, limits: Limits): ValueMap {
  const file = option.startsWith('@') ? option.slice(1) : undefined;
  try {
    const value = parseJson(file === undefined ? option : readText(file, limits, 'variablesBytes'), {
      keepsWholeFloats: true,
    });
    if (value instanceof Map) return value;
    throw new ValueError('the inputs must be one JSON object');
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const hint = file === undefined && /\.json$/i.test(option) ? `; a file is given as @${option}` : '';
    throw new UsageError(`${file ?? '--inputs'}: ${error.message}${hint}`);
  }
}
