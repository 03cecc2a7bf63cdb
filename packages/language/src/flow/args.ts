import { encode, suggest, type Value } from '@stepwell/expressions';
import { faultOfInput } from '../inputs.ts';
import { ARG } from '../keys/flow.ts';
import { INPUT_TYPES, type Input, type InputType } from '../program.ts';
import { Fields } from '../source/fields.ts';
import { checkNumbers } from '../source/numbers.ts';
import { isConstant, isEmpty, type Node, toValue } from '../source/tree.ts';

/** Reads the inputs that a flow file declares under `args`. */
export function readArgs(args: Fields | undefined): Input[] {
  if (!args) return [];
  return Array.from(args.entries, ([name, { node }]) =>
    readArg(name, new Fields(args.diagnostics, node, `the argument "${name}"`)),
  );
}

function readArg(name: string, fields: Fields): Input {
  fields.only(ARG);
  const type = readType(fields);
  const input = {
    name,
    type,
    description: fields.textUnlessEmpty('description'),
    required: fields.boolean('required') ?? false,
  };

  const enumJson = fields.list('enum')?.map((node) => toJson(fields, node, input, 'a choice'));
  const preset = fields.node('default');
  if (preset && !isConstant(preset))
    fields.diagnostics.error(preset.offset, `the default of "${name}" cannot hold an expression`);
  return { ...input, enumJson, defaultJson: readDefault(fields, { ...input, enumJson }) };
}

export function readDefault(fields: Fields, input: Input): string | undefined {
  const node = fields.node('default');
  return node && !isEmpty(node) ? toJson(fields, node, input, 'the default') : undefined;
}

function toJson({ diagnostics }: Fields, node: Node, input: Input, what: string): string {
  const value: Value = input.type === 'string' && node.kind === 'scalar' ? node.written : toValue(node);
  // A declared type says whether text or a number is meant.
  if (input.type === undefined || node.kind !== 'scalar') checkNumbers(diagnostics, node);
  const fault = faultOfInput(input, value);
  if (fault) diagnostics.error(node.offset, `${what} of "${input.name}" ${fault}`);
  return encode(value);
}

function readType(fields: Fields): InputType | undefined {
  const written = fields.text('type');
  // An older Sakura manual writes `str`.
  const type = written === 'str' ? 'string' : INPUT_TYPES.find((known) => known === written);
  if (type || written === undefined) return type;
  const hint = suggest(written, INPUT_TYPES) ?? `the types are ${INPUT_TYPES.join(', ')}`;
  return fields.errorAtValue('type', `unknown type "${written}"`, hint);
}
