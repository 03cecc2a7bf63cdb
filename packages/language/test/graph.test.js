import { DEFAULT_LIMITS, encode, parseJson } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import { checkInputs, compile, readInput } from '../src/index.ts';

const load = (text, names = []) =>
  compile(text, {
    defaultName: 'w',
    catalog: { names, find: (name) => (names.includes(name) ? {} : { isAssumed: true }) },
    limits: DEFAULT_LIMITS,
  });
const said = (text) =>
  load(text).diagnostics.map(({ severity, line, message, hint }) => `${severity} ${line}: ${message} / ${hint}`);
const graph = (...steps) => `steps:\n${steps.map((step) => `  - {${step}}`).join('\n')}\n`;
const sh = (id, command = 'true', more = '') =>
  `id: ${id}, type: shell, shell: {command: "${command}"}${more && `, ${more}`}`;

describe('a graph file', () => {
  test.each([
    [graph(sh('a'), sh('a')), /error 3: the step on line 2 already has the id "a"/],
    [graph('type: shell, shell: {command: x}'), /needs "id"/],
    [graph(sh('a/b')), /without "\/"/],
    [graph('id: a, type: shel'), /no step type "shel" \/ did you mean "shell"/],
    [graph('id: a, shell: {command: x}'), /add "type: shell"/],
    [graph('id: a, type: shell'), /needs "command"/],
    [graph(sh('a', 'x', 'config: {x: 1}')), /under the name of its type/],
    [graph(sh('a', 'x', 'dependson: [b]'), sh('b')), /error 2: unknown key "dependson".*"depends_on"/],
    [graph(sh('a', 'x', 'depends_on: [biuld]'), sh('build')), /no step "biuld" \/ did you mean "build"/],
    [graph(sh('a', 'x', 'depends_on: [a]')), /depends on itself/],
    [
      graph(sh('a', 'echo ${c}'), sh('b', 'x', 'depends_on: [a]'), sh('c', 'echo ${{ b.output }}')),
      /error 2: .*cycle: a → c → b → a/,
    ],
    [graph(sh('a', 'eval ${inputs.x}')), /error 2: a value here would be run as shell code/],
    [graph('id: a, type: python, python: {code: x, script: y}'), /either "code" or "script"/],
    [graph('id: a, type: compute, compute: {outputs: {}}'), /at least one entry/],
    [graph('id: a, type: compute, compute: {outputs: {n: "${{ 1 + }}"}}'), /error 2: /],
    [graph('id: a, type: conditional, conditional: {branches: [{condition: x, goto: b}]}'), /no step "b"/],
    [graph('id: a, type: goto, goto: {target: b}'), /no step "b"/],
    [graph('id: p, type: parallel, parallel: {steps: [a]}', sh('a')), /at least two steps/],
    [graph('id: p, type: parallel, parallel: {steps: [a, a]}', sh('a')), /already a step of "p"/],
    [graph('id: p, type: parallel, parallel: {steps: [a, p]}', sh('a')), /inside itself/],
    [graph('id: e, type: for_each, for_each: {steps: [a]}', sh('a')), /"range" or "items"/],
    [graph('id: a, type: output, output: {template: x, entity_name: n}'), /go together/],
    [graph('id: a, type: notify, notify: {channels: [x]}'), /"title" or a "message"/],
    [graph('id: a, agent: {prompt: x, output_fields: [role]}'), /"role" cannot be an output field/],
    [graph('id: a, type: map_reduce, map_reduce: {task: x, splits: [one]}'), /at least two/],
    [
      graph('id: h, type: human_approval, human_approval: {on_reject_goto: fix}', sh('fix', 'x', 'depends_on: [h]')),
      /cannot go back to it/,
    ],
    [`env: {X: "\${a}"}\n${graph(sh('a'))}`, /comes before any step/],
    [`inputs: [{name: a}, {name: a}]\n${graph(sh('a'))}`, /listed twice/],
  ])('is refused: %s', (text, message) => {
    expect(said(text).join('\n')).toMatch(message);
    expect(load(text).program).toBeUndefined();
  });

  test.each([
    [graph(sh('a'), sh('charge'), 'id: g, type: goto, depends_on: [a], goto: {target: a}'), /also repeats "charge"/],
    [graph('id: e, type: for_each, timeout: 1, for_each: {steps: [a], range: 1}', sh('a')), /ignores "timeout"/],
    [`secrets: [KEY]\n${graph('id: a, type: compute, compute: {outputs: {k: "${env.KEY}"}}')}`, /KEY is masked/],
    [graph(sh('a', 'x', 'colour: blue')), /unknown key "colour" in a step is ignored/],
    [graph(sh('build'), 'id: o, type: output, output: {template: "${biuld.output}"}'), /did you mean "build"/],
    [`inputs: [{name: topic}]\n${graph(sh('a', 'echo ${inputs.topik}'))}`, /did you mean "topic"/],
    [
      graph('id: a, agent: {prompt: x, output_fields: [score]}', sh('b', 'echo ${a.output_data.scor}')),
      /did you mean "score"/,
    ],
    [graph('id: a, agent: {prompt: x}', 'id: b, depends_on: [a], agent: {prompt: y}'), /reads nothing of "a"/],
    [graph(sh('a'), 'id: c, type: conditional, depends_on: [a], condition: x.y, on_true: a'), /does not run it again/],
  ])('loads with a warning: %s', (text, message) => {
    expect(said(text).join('\n')).toMatch(message);
    expect(load(text).program).toBeDefined();
  });

  test('as an editor saves it, with nulls and empty texts, loads in silence', () => {
    const step =
      'id: a, name: "", description: null, position: {x: 1, y: 2}, retry: "1", type: shell, agent: null, shell: {command: "echo ${HOME}", allow_failure: yes, auth: ""}';
    expect(said(`version: 1.0\ndescription: ""\ncheckpoint: on\ntriggers: []\n${graph(step)}`)).toEqual([]);
  });

  test('whose step needs an action of the workspace cannot start until that is there', () => {
    const text = graph('id: a, type: image, image: {prompt: x}');
    const start = (names) => checkInputs(load(text, names).program, new Map(), DEFAULT_LIMITS);
    expect(() => start([])).toThrow(/"generate" from actions\/image.mjs/);
    expect(start(['image.generate'])).toEqual(new Map());
  });

  test('takes inputs as they come, with defaults as YAML 1.1 reads them', () => {
    const inputs =
      'inputs: [{name: must, type: number}, {name: a, default: yes}, {name: b, default: "yes"}, {name: c, default: [2.0, 2]}]';
    const { program } = load(`${inputs}\n${graph(sh('a'))}`);
    const start = (json) => encode(checkInputs(program, parseJson(json, { keepsWholeFloats: true }), DEFAULT_LIMITS));
    expect(start('{"must": "x", "other": 1.0}')).toBe('{"must":"x","other":1.0,"a":true,"b":"yes","c":[2.0,2]}');
    expect(() => start('{}')).toThrow(/"must" is required/);
    expect(encode(readInput(program, 'must', '3.0'))).toBe('3.0');
  });
});

test("a flow file's inputs do not tell 2.0 from 2", () => {
  const { program } = load('args: {n: {type: integer}}\nsteps: {a: {return: 1}}');
  expect(checkInputs(program, parseJson('{"n": 2.0}', { keepsWholeFloats: true }), DEFAULT_LIMITS).get('n')).toBe(2);
});
