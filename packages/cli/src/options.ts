import { encode, parseJson, type Value, ValueError, withSuggestion } from '@stepwell/expressions';
import { RawJson } from '@stepwell/sdk/json';
import { UsageError } from './errors.ts';

export function readChoice<Choice extends string>(
  flag: string,
  given: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((known) => known === given);
  if (given === undefined || choice) return choice;
  throw new UsageError(withSuggestion(`${flag} is one of ${choices.join(', ')}`, given, choices));
}

function readJson(subject: string, json: string): Value {
  try {
    return parseJson(json);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new UsageError(`${subject} is ${error.message}. Text needs JSON's quotes inside the shell's: '"text"'`);
  }
}

export function readPayload(json: string): RawJson {
  return new RawJson(encode(readJson('The payload', json)));
}

function readPair(pair: string, usage: string): [name: string, value: string] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (name === undefined || value === undefined) throw new UsageError(`${usage}, which "${pair}" is not.`);
  return [name, value];
}

/** Each `NAME=JSON`, as one JSON object. */
export function readAssignments(given: readonly string[]): RawJson {
  const entries = given.map((pair): [string, Value] => {
    const [name, json] = readPair(pair, '--set takes NAME=JSON');
    return [name, readJson(`The value of "${name}"`, json)];
  });
  return new RawJson(encode(new Map(entries)));
}

export function readAttributes(given: readonly string[]): Record<string, string> {
  return Object.fromEntries(given.map((pair) => readPair(pair, '--attribute takes NAME=VALUE')));
}
