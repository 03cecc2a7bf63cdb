import { DEFAULT_LIMITS, encode, parseJson } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import {
  checkInputs,
  compile,
  conformSignal,
  readInput,
  schemaOfInputs,
  toDeclarations,
  toJsonSchema,
} from '../src/index.ts';

const STEPS = 'steps: {a: {}}';
const load = (text, children) =>
  compile(text, { defaultName: 'w', catalog: { names: [], find: () => ({}), children }, limits: DEFAULT_LIMITS });
const said = (...args) =>
  load(...args).diagnostics.map(({ message, hint }) => (hint ? `${message} / ${hint}` : message));

/** As it is read back from the database. */
function programOf(text) {
  expect(said(text)).toEqual([]);
  return JSON.parse(JSON.stringify(load(text).program));
}

function outcome(work) {
  try {
    return encode(work());
  } catch (error) {
    if (error.name !== 'InputError') throw error;
    return error.message;
  }
}

const check = (schema, json, limits = DEFAULT_LIMITS) =>
  outcome(() => checkInputs(programOf(`args: {x: ${schema}}\n${STEPS}`), parseJson(`{"x":${json}}`), limits).get('x'));

const LINES = '{items: {required: [sku], properties: {sku: {type: string}, n: {type: integer, default: 1}}}}';
const PAYMENT = `{anyOf: [
  {properties: {kind: {const: card}, last4: {type: string, required: true}}},
  {properties: {kind: {const: bank}, iban: {type: string, required: true}, fee: {default: 0}}}]}`;

describe('an input', () => {
  test.each([
    [LINES, '[{"sku":"a","more":1},{"n":2,"sku":"b"}]', '[{"sku":"a","more":1,"n":1},{"n":2,"sku":"b"}]'],
    [
      '{default: {}, properties: {a: {default: {}, properties: {b: {type: string, default: 1.10}}}}}',
      'null',
      '{"a":{"b":"1.10"}}',
    ],
    ['{type: [string, "null"], required: true, default: a}', 'null', 'null'],
    ['{properties: {a: {type: [string, null], default: null}}}', '{}', '{"a":null}'],
    ['{type: [string, integer], pattern: ^a, minimum: 5}', '7', '7'],
    ['{type: integer, maximum: 9223372036854775807}', '9223372036854775807', '9223372036854775807'],
    ['{maxLength: 2}', '"😀é"', '"😀é"'],
    ['{enum: [{a: 1, b: 2}]}', '{"b":2,"a":1}', '{"b":2,"a":1}'],
    ['{properties: {__proto__: {default: 1}}}', '{}', '{"__proto__":1}'],
    [PAYMENT, '{"kind":"bank","iban":"x"}', '{"kind":"bank","iban":"x","fee":0}'],
  ])('%s takes %s', (schema, json, expected) => expect(check(schema, json)).toBe(expected));

  test.each([
    [LINES, '[{"sku":"a"},{},{"sku":7}]', '"x[1].sku" is required\nthe input "x[2].sku" must be text, but is 7'],
    [LINES, '[{"sku":"a","n":null}]', '"x[0].n" must be a whole number, but is null'],
    [LINES, '"a"', '"x" must be a JSON array, but is "a"'],
    [
      '{maximum: 9223372036854775807}',
      '9223372036854775808',
      '"x" must be at most 9223372036854775807, but is 9223372036854775808',
    ],
    ['{exclusiveMinimum: 0}', '0', '"x" must be above 0, but is 0'],
    ['{minItems: 1}', '[]', '"x" must have at least 1 element, but has 0'],
    ['{pattern: "a "}', '"ab"', '"x" must match a , but is "ab"'],
    ['{uniqueItems: true}', '[{"a":1,"b":2},1,{"b":2,"a":1}]', '"x[2]" repeats element 0'],
    [
      '{properties: {colour: {}}, additionalProperties: false}',
      '{"color":1}',
      '"x.color" is not a declared property; did you mean "colour"?',
    ],
    ['{additionalProperties: {type: integer}}', '{"a.b\\n":"1"}', '"x["a.b\\n"]" must be a whole number, but is "1"'],
    [PAYMENT, '{"kind":"bank"}', '"x.iban" is required'],
    [PAYMENT, '1', '"x" must be a JSON object, but is 1'],
    [
      PAYMENT,
      '{"kind":"cash"}',
      '"x" fits none of its alternatives: kind must be "card", but is "cash"; or kind must be "bank", but is "cash"',
    ],
  ])('%s refuses %s', (schema, json, expected) => expect(check(schema, json)).toBe(`the input ${expected}`));

  test('has at most ten faults, and defaults within the limit', () => {
    const many = JSON.stringify(Array(1000).fill({}));
    expect(check(LINES, many).split('\n')).toHaveLength(10);
    const padded = `{items: {properties: {a: {default: ${'x'.repeat(100)}}}}}`;
    expect(check(padded, many, { ...DEFAULT_LIMITS, valueBytes: 10_000 })).toMatch(
      /^a value with its defaults .*limit/,
    );
  });

  test('of several types is read from the command line as text if that fits, and otherwise as JSON', () => {
    const program = programOf(
      `args: {a: {type: [string, integer]}, b: ${PAYMENT}, c: {type: [integer, null]}}\n${STEPS}`,
    );
    const read = Object.entries({ a: '5', b: '{}', c: '5' }).map(([name, text]) => readInput(program, name, text));
    expect(encode(read)).toBe('["5",{},5]');
  });

  test('that is masked is in no refusal and no schema', () => {
    const program = programOf(
      'params: [{name: pin, type: number, mask: true, max: 99, default: 42}]\nsteps: [{name: a, run: x}]',
    );
    expect(outcome(() => checkInputs(program, new Map([['pin', 1234]]), DEFAULT_LIMITS))).toBe(
      'the input "pin" must be at most 99',
    );
    expect(encode(toJsonSchema(schemaOfInputs(program))) + toDeclarations([program])).not.toContain('42');
  });
});

describe('a file', () => {
  test.each([
    ['{propertys: {}}', 'unknown key "propertys" in the argument "x" / did you mean "properties"?'],
    ['{items: {format: email}}', 'unknown key "format" in the schema of "x[]" / use "pattern"'],
    ['{properties: {a: string}}', 'the schema of "x.a" must be a map, but is "string" / write {type: string}'],
    ['{required: [sk], properties: {sku: {}}}', '"x" has no property "sk" / did you mean "sku"?'],
    ['{required: [a], properties: {a: {required: false}}}', '"a" is in the "required" list of "x"'],
    ['{type: string, minimum: 1}', '"minimum" is for the type number or integer, and not string'],
    ['{minItems: 2, maxItems: 1}', '"minItems" is above "maxItems"'],
    ['{items: {default: 1}}', '"x[]" cannot have a default / only an input or a property can be left out'],
    ['{items: {type: integer}, default: [1, a]}', '"[1]" in the default of "x" must be a whole number, but is "a"'],
    ['{anyOf: [{}], type: string}', '"type" cannot stand beside "anyOf" / put it in each alternative'],
  ])('with the input %s has a fault', (schema, fault) =>
    expect(said(`args: {x: ${schema}}\n${STEPS}`)).toEqual([fault]),
  );

  test('that writes its inputs as one schema is told how to write them', () => {
    expect(said(`args: {type: object, properties: {a: {}}, required: [a]}\n${STEPS}`)).toEqual([
      expect.stringContaining('"args" has a schema for each name, and is not one itself / write what is under'),
    ]);
  });

  test('is held to its output as far as it writes that out', () => {
    const returning = (value) => said(`args: {v: {}}\noutput: ${LINES}\nsteps: {a: {return: ${value}}}`);
    expect(returning('[{sku: "${args.v}"}, "${args.v}", {"${args.v}": 1}]')).toEqual([]);
    expect(returning('[{n: "${args.v}"}]')).toEqual(['"[0].sku" in the output is required']);
  });

  test.each([
    ['a: {}', 'a'],
    ['a: {switch: [{condition: "${args.x}", return: 1}]}', 'a'],
    ['a: {switch: [{condition: "${args.x}", steps: {b: {next: end}}}]}, c: {return: 1}', 'b'],
    ['a: {try: {return: 1}, except: {steps: {b: {}}}}', 'b'],
    ['a: {for: {in: [1], as: n, steps: {b: {return: 1}}}}', 'a'],
    ['a: {next: c}, b: {return: 1}, c: {}', 'c'],
    ['a: {switch: [{condition: "${args.x}", return: 1}, {condition: true, raise: no}]}'],
    ['a: {try: {return: 1}, finally: {steps: {b: {}}}}'],
    ['a: {switch: [{condition: "${args.x}", return: 1}]}, b: {steps: {c: {next: a}}}'],
    ['a: {for: {in: [1], as: n, steps: {b: {next: break}}}}, c: {return: 1}'],
  ])('with an output is checked for a way to end without it: %s', (steps, last) => {
    const faults = said(`output: {type: integer}\nsteps: {${steps}}`);
    expect(faults).toEqual(last ? [expect.stringContaining(`can end without an output after "${last}"`)] : []);
    expect(said(`output: {type: [integer, null]}\nsteps: {${steps}}`)).toEqual([]);
  });

  test('neither waits for an undeclared signal nor sends itself one', () => {
    const fault = '"signals" does not declare "payd" / did you mean "paid"?';
    expect(said('signals: {paid: }\nsteps: {a: {call: signal.wait, args: {name: payd}}}')).toEqual([fault]);
    const hook = (more) => `triggers: [{webhook: {secret: S}, signal: {run: "\${body.id}", name: payd, ${more}}}]`;
    expect(said(`signals: {paid: }\n${hook('')}\n${STEPS}`)).toEqual([fault]);
    expect(said(`signals: {paid: }\n${hook('workflow: other')}\n${STEPS}`)).toEqual([]);
  });

  test("is held to a child's inputs, at the part that is wrong", () => {
    const children = {
      programs: new Map([['kid', programOf(`args: {lines: ${LINES}}\n${STEPS}`)]]),
      limits: DEFAULT_LIMITS,
    };
    const text =
      'steps: {a: {call: workflow.run, args: {name: kid, inputs: {lines: [{sku: "${run.id}"},\n  {sku: 7}]}}}}';
    expect(load(text, children).diagnostics).toMatchObject([
      { line: 2, column: 9, message: 'kid would refuse this call: the input "lines[1].sku" must be text, but is 7' },
    ]);
  });
});

test('a signal is any, one of a list, or none', () => {
  const send = (header, name) =>
    outcome(() => conformSignal(programOf(`${header}\n${STEPS}`), name, 1, DEFAULT_LIMITS));
  expect([send('', 'a'), send('signals: {a: }', 'a')]).toEqual(['1', '1']);
  expect(send('signals: {paid: , sent: }', 'other')).toBe('w has no signal "other"; it takes paid, sent');
  expect(send('signals: {}', 'a')).toBe('w has no signal "a"; it takes none');
});
