// The labels by which runs are found. Each is text, so that `--where order=7` finds 7 and "7" alike.
import { type Environment, type Limits, shorten, toText, ValueError, type ValueMap } from '@stepwell/expressions';
import { ATTRIBUTES, InputError, isPrintable, type Program } from '@stepwell/language';
import { fromInputs } from './start.ts';

const MAX_LENGTH = 500;

export type Attributes = Readonly<Record<string, string>>;

/** A null or empty value removes its attribute. Throws a ValueError unless the result is valid. */
export function withAttributes(before: Attributes, changes: ValueMap, limits: Limits): Attributes {
  const all = new Map(Object.entries(before));
  for (const [name, value] of changes) {
    if (!ATTRIBUTES.name.test(name))
      throw new ValueError(`an attribute's name is ${ATTRIBUTES.names}, which "${shorten(name, 80)}" is not`);
    if (value instanceof Map || Array.isArray(value))
      throw new ValueError(`the attribute "${name}" must be text, a number, true or false`);
    const text = value === null ? '' : toText(value, limits);
    if (text.length > MAX_LENGTH || !isPrintable(text))
      throw new ValueError(`the attribute "${name}" must be at most ${MAX_LENGTH} printable characters`);
    if (text === '') all.delete(name);
    else all.set(name, text);
  }
  if (all.size > ATTRIBUTES.most) throw new ValueError(`a run has at most ${ATTRIBUTES.most} attributes`);
  return Object.fromEntries(all);
}

/** Those of the header, and over them those that the caller gives. Throws an InputError unless they are valid. */
export function startingAttributes(
  { name: workflow, attributes = [] }: Program,
  inputs: ValueMap,
  environment: Environment,
  given: ValueMap = new Map(),
): Attributes {
  const declared = attributes
    .filter(([name]) => !given.has(name))
    .map(
      ([name, value]) =>
        [name, fromInputs(`the attribute "${name}" of ${workflow}`, value, inputs, environment)] as const,
    );
  try {
    return withAttributes({}, new Map([...declared, ...given]), environment.limits);
  } catch (error) {
    throw error instanceof ValueError ? new InputError(error.message) : error;
  }
}
