import type { Value, ValueMap } from '@stepwell/expressions';
import { type Program, readInput, typeOfDefault } from '@stepwell/language';
import { badRequest } from '../errors.ts';

const LIST_INPUT = 'body';

/** A form has only text, so each field is read as its input's type. Graph files take text as it comes, as from any trigger. */
export function inputsOfForm(program: Program, form: ValueMap): ValueMap {
  const inputs = new Map(form);
  for (const input of program.hasLooseInputs ? [] : program.inputs) {
    const { name, type = (input.types ?? input.anyOf) ? 'string' : typeOfDefault(input) } = input;
    const text = form.get(name);
    if (typeof text !== 'string' || type === 'string') continue;
    const value = readInput(program, name, text);
    if (text === '') inputs.delete(name);
    // A form cannot tell a list of one from a single value.
    else inputs.set(name, type === 'array' && !Array.isArray(value) ? [text] : value);
  }
  return inputs;
}

/** A list has no fields, so all of it is one input. It is refused where no input would get it. */
export function inputsOfList({ inputs }: Program, list: Value[]): ValueMap {
  if (inputs.length === 0 || inputs.some(({ name }) => name === LIST_INPUT)) return new Map([[LIST_INPUT, list]]);
  const [only, another] = inputs.filter(({ type }) => type === 'array');
  if (only && !another) return new Map([[only.name, list]]);
  const detail = `is a list, so the workflow needs an input named "${LIST_INPUT}", exactly one of type array, or an "input_map"`;
  throw badRequest([{ field: 'body', detail }]);
}
