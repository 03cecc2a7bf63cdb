import { DEFAULT_LIMITS } from '@stepwell/expressions';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile, diagramOf, toMermaid } from '../src/index.ts';

const catalog = { names: [], find: () => ({}) };
function draw(text) {
  const { program } = compile(text, { defaultName: 'w', catalog, limits: DEFAULT_LIMITS });
  return toMermaid(diagramOf(program)).trimEnd().split('\n  ');
}

test('a flow file has its choices, jumps and fan-outs', () => {
  const text = `steps:
  pick: {switch: [{condition: "\${args.skip}", next: end}]}
  each: {parallel: {in: [1], as: n, steps: {get: {call: http.get}}}}
  end: {call: sys.log}`;
  expect(draw(text)).toEqual([
    'flowchart TD',
    'n1{"pick<br>switch"}',
    'n2[["each<br>parallel"]]',
    'n3["end<br>sys.log"]',
    'n1 -->|"else"| n2',
    'n2 --> n3',
    'n1 -->|"case 1"| n3',
  ]);
});

test('a job file is a line', () => {
  expect(draw('steps: [{name: Dump it, run: a}, {name: up-load, run: b}]')).toEqual([
    'flowchart TD',
    'n1["Dump it<br>run"]',
    'n2["up-load<br>run"]',
    'n3["#40;output#41;<br>return"]',
    'n1 --> n2',
    'n2 --> n3',
  ]);
});

test('a graph file has its dependencies', () => {
  const step = (id, command) => `\n- {id: ${id}, type: shell, shell: {command: "${command}"}}`;
  expect(draw(`steps:${step('a', 'ls')}${step('b', 'ls')}${step('c', 'echo ${a} ${b}')}`)).toEqual([
    'flowchart TD',
    'n1["a<br>shell"]',
    'n2["b<br>shell"]',
    'n3["c<br>shell"]',
    'n1 --> n3',
    'n2 --> n3',
  ]);
});

test('a name stays text', () => {
  const pieces = [
    ...'"\'`[]{}()<>|#;&%*_-.:\\$ \na1é名😀',
    'end',
    '%%',
    '<b>',
    'direction TB',
    'www.a',
    '#35;',
    '$$',
    '\\n',
    'fa:fa-',
  ];
  const names = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));
  const property = fc.property(names, (name) => {
    const text = toMermaid({ nodes: [{ path: name, name, does: 'run' }], edges: [] });
    const [, label] = /^flowchart TD\n {2}n1\["(.*)<br>run"\]\n$/.exec(text);
    const decoded = label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code));
    expect(decoded.replaceAll('\u2060', '')).toBe(name);
    expect(decoded).not.toMatch(/\$\$|\\n|:fa-/);
    expect(label.replace(/#\d+;/g, '0')).not.toMatch(/[^\p{L}\d ._-]|^\W(?<!\p{L})|[._-]( |$)|direction TB|www\./u);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a model's tools lead back to it", () => {
  const text = 'steps: {help: {call: agent.run, tools: {look: {call: shop.look}}}, end: {call: sys.log}}';
  expect(draw(text).slice(1)).toEqual([
    'n1["help<br>agent.run"]',
    'n2["look<br>shop.look"]',
    'n3["end<br>sys.log"]',
    'n1 -->|"tool"| n2',
    'n2 --> n1',
    'n1 --> n3',
  ]);
});
