import { decode, encode, Numeral } from '@stepwell/expressions';
import { faultOfRange } from '../inputs.ts';
import { PARAM, PARAM_OF_TYPE } from '../keys/job.ts';
import type { Input, Program } from '../program.ts';
import { readDefault, readPattern } from '../schemas/read.ts';
import { Fields } from '../source/fields.ts';
import { readIdentifier } from './names.ts';

const ALWAYS_MASKED = 'registry_token';

/** Reads a job file's `params`. */
export function readParams(root: Fields): Pick<Program, 'inputs' | 'maskedInputs'> {
  const names = new Set<string>();
  const params = (root.list('params') ?? []).map((node) => new Fields(root.diagnostics, node, 'a param'));
  const inputs = params.map((fields) => readParam(fields, names));
  const masked = inputs.filter((_, index) => params[index]?.boolean('mask')).map(({ name }) => name);
  return { inputs, maskedInputs: [...masked, ALWAYS_MASKED] };
}

function readParam(fields: Fields, names: Set<string>): Input {
  const type = PARAM.read(fields, 'type');
  fields.only(type ? PARAM_OF_TYPE[type] : PARAM);

  const number = (key: string): number | string | undefined => {
    const node = fields.node(key);
    if (node?.kind === 'scalar' && node.value instanceof Numeral) return node.value.text;
    return fields.parsed(key, 'a number', (written) =>
      Number.isFinite(Number(written)) ? Number(written) : undefined,
    );
  };
  const input: Input = {
    name: readIdentifier(fields, 'name', names) ?? '',
    type: type === 'enum' ? 'string' : type,
    description: fields.textUnlessEmpty('description'),
    required: fields.boolean('required') ?? false,
    enumJson: fields.list('options')?.map((option) => encode(fields.textIn('options', option))),
    pattern: readPattern(fields, fields.text('pattern')),
    min: number('min'),
    max: number('max'),
    takesNumericText: type === 'number' || undefined,
  };
  if (input.enumJson?.length === 0) fields.errorAtKey('options', '"options" is empty');
  if (Number(input.min) > Number(input.max)) fields.errorAtKey('min', '"min" is above "max"');
  if (input.required && fields.has('default')) fields.errorAtKey('default', 'a required param has no default');
  const defaultJson = readDefault(fields, input, input.name);
  const fault = defaultJson && faultOfRange(input, decode(defaultJson));
  if (fault) fields.errorAtValue('default', `the default of "${input.name}" ${fault}`);
  return { ...input, defaultJson };
}
