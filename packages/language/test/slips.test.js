// What is valid YAML, and yet not what its author meant.
import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import { compile } from '../src/index.ts';

const load = (text) =>
  compile(text, { defaultName: 'w', catalog: { names: [], find: () => ({}) }, limits: DEFAULT_LIMITS });
const said = (text) => load(text).diagnostics.map(({ severity, message, hint }) => `${severity}: ${message} / ${hint}`);

const FLOW = 'steps: {a: {}}';
const GRAPH = 'steps: [{id: a, type: shell, shell: {command: x}}]';
const JOB = 'steps: [{name: a, run: x}]';

describe('text that YAML takes for a number', () => {
  const PLACES = [
    (value) => `steps: {a: {call: my.job, args: {to: [${value}]}}}`,
    (value) => `args: {to: {default: ${value}}}\n${FLOW}`,
    (value) => `args: {to: {enum: [${value}]}}\n${FLOW}`,
    (value) => `args: {to: {type: array, default: [${value}]}}\n${FLOW}`,
    (value) => `triggers: [{event: e, input_map: {to: [${value}]}}]\n${JOB}`,
    (value) => `inputs: [{name: to, default: ${value}}]\n${GRAPH}`,
    (value) => `outputs: {to: ${value}}\n${GRAPH}`,
  ];

  test.each([
    ['+15550100', 'drop the plus sign of +15550100', '15550100'],
    ['+1.5550101', 'drop the plus sign of +1.5550101', '1.5550101'],
    ['1234e5', 'read the "e" of 1234e5 as a power of ten', '123400000'],
    ['1e00002', 'read the "e" of 1e00002 as a power of ten', '100'],
    ['01.02', 'drop the leading zero of 01.02', '1.02'],
    ['0o17', 'turn 0o17 into a decimal number', '15'],
    ['0x1F', 'turn 0x1F into a decimal number', '31'],
  ])('is a fault wherever %s would be passed on', (written, change, number) => {
    const fault = `error: YAML would ${change} / write "${written}" for text, or ${number} for the number`;
    expect(PLACES.map((place) => said(place(written)))).toEqual(PLACES.map(() => [fault]));
    expect(PLACES.flatMap((place) => said(place(`"${written}"`)))).toEqual([]);
  });

  test('is a fault however large it would be', () => {
    for (const place of PLACES) expect(said(place('1234e56'))).toEqual([expect.stringContaining('write "1234e56"')]);
  });

  test.each(['0', '-5', '0.5', '1e3', '5E10', '1e-6', '25e-3', '10e+3', '6.02e23'])(
    'does not include %s',
    (written) => {
      expect(PLACES.flatMap((place) => said(place(written)))).toEqual([]);
    },
  );

  test('is read as its declared type', () => {
    const defaults = (text) => load(text).program.inputs.map(({ defaultJson }) => defaultJson);
    const args = 'args: {a: {type: string, default: +15550100}, b: {type: number, default: +5}}';
    expect(defaults(`${args}\n${FLOW}`)).toEqual(['"+15550100"', '5']);
    expect(defaults(`params: [{name: a, type: string, default: 1234e56}]\n${JOB}`)).toEqual(['"1234e56"']);
  });

  test('is a fault where a graph file would read it as octal', () => {
    expect(said(`outputs: {zip: 0100001}\n${GRAPH}`)).toEqual([
      'error: YAML would read 0100001 as an octal number / write "0100001" for text, or 32769 for the number',
    ]);
  });
});

test("a graph input's type must be a known one", () => {
  expect(said(`inputs: [{name: n, type: nubmer}]\n${GRAPH}`)).toEqual([
    'error: unknown type "nubmer" / did you mean "number"?',
  ]);
  const { inputs } = load(`inputs: [{name: a}, {name: b, type: list}, {name: c, type: null}]\n${GRAPH}`).program;
  expect(inputs.map(({ type }) => type)).toEqual(['string', 'array', 'string']);
});

describe("an inner loop that takes an outer one's name", () => {
  const loop = (kind, names, steps = '') => `{${kind}: {in: [1], ${names}, steps: {${steps}}}}`;

  test.each([
    ['for', 'for', 'overwritten'],
    ['parallel', 'for', 'overwritten'],
    ['for', 'parallel', 'hidden'],
    ['parallel', 'parallel', 'hidden'],
  ])('is a warning in %s around %s', (outer, inner, effect) => {
    expect(said(`steps: {rows: ${loop(outer, 'as: x', `b: {steps: {c: ${loop(inner, 'as: x')}}}`)}}`)).toEqual([
      `warning: the loop "rows" around this one already uses "x", and its value is ${effect} here / give this "as" another name`,
    ]);
  });

  test('is a warning for an index too, and not for loops in a row or for _', () => {
    expect(said(`steps: {a: ${loop('for', 'as: x, index: i', `b: ${loop('for', 'as: y, index: i')}`)}}`)).toEqual([
      expect.stringContaining('already uses "i"'),
    ]);
    expect(said(`steps: {a: ${loop('for', 'as: x')}, b: ${loop('for', 'as: x')}}`)).toEqual([]);
    expect(said(`steps: {a: ${loop('for', 'as: _', `b: ${loop('for', 'as: _')}`)}}`)).toEqual([]);
  });

  test('is a warning in a graph file', () => {
    const nested = (more) => `steps:
  - {id: rows, type: for_each, for_each: {items: [1], steps: [cells]}}
  - {id: cells, type: for_each, for_each: {items: [1], steps: [a], ${more}}}
  - {id: a, type: shell, shell: {command: x}}`;
    expect(said(nested(''))).toEqual([expect.stringMatching(/^warning: the loop "rows" .* already uses "item"/)]);
    expect(said(nested('variable: cell'))).toEqual([]);
  });
});
