// Files as people save them give the clean file's result, or one message that names the cause.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseJson } from '@stepwell/expressions';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings, readLayers, readText, Workspace } from '../src/index.ts';

function save(name, content) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-test-')));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  fs.writeFileSync(path.join(dir, 'a.js'), '');
  fs.writeFileSync(path.join(dir, name), content);
  return { file: path.join(dir, name), open: () => new Workspace(loadSettings({ workspace: dir }, {})) };
}

async function load(content) {
  const { file, open } = save('w.yaml', content);
  const [{ definition, report }] = await open().load([file]);
  return { program: definition?.program, report: report.replaceAll(file, 'w.yaml') };
}

const faultsIn = (report) => report.match(/^\S.*/gm) ?? [];

async function readWorkflow(content) {
  const { program, report } = await load(content);
  if (report) throw new Error(report);
  return program;
}

function readSettings(content) {
  const { concurrency, labels, emailFrom } = save('stepwell.yaml', content).open().settings;
  return { concurrency, labels, emailFrom };
}

function readInputs(content) {
  const { file, open } = save('inputs.json', content);
  return parseJson(readText(file, open().settings.limits));
}

async function readPools(content) {
  const [{ entries, faults }] = (await readLayers(save('queues.json', content).open())).files;
  if (faults) throw new Error(faults);
  return entries;
}

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const YAML_FILES = [
  [
    'a flow file',
    readWorkflow,
    'steps:\n  挨拶:\n    run: "echo Grüße"\n  done:\n    return: |\n      one\n      二\n',
  ],
  [
    'a job file',
    readWorkflow,
    'steps:\n  - name: greet\n    shell: "sh"\n    run: |\n      echo Grüße\n      echo 안녕\n',
  ],
  ['a graph file', readWorkflow, 'steps:\n  - id: مرحبا\n    type: output\n    output:\n      template: "Grüße"\n'],
  [
    'the settings',
    readSettings,
    'concurrency: 3\nemailFrom: "Jürgen <j@example.com>"\nlimits:\n  runDepth: 4\n  fileDepth: 9\n',
  ],
];
const JSON_FILES = [
  ['inputs', readInputs, json({ name: 'Grüße, 世界', ids: [1, 2] })],
  ["the workspace's JSON", readPools, json({ workers: [{ queue: 'Grüße', script: 'a.js', concurrency: 2 }] })],
];

const indentWith = (filler) => (text) => text.replace(/^ +/gm, (spaces) => filler.repeat(spaces.length / 2));

describe.each([...YAML_FILES, ...JSON_FILES])('%s', (_, read, clean) => {
  test.each([
    ['Windows line ends', (text) => text.replaceAll('\n', '\r\n')],
    ['old Mac line ends', (text) => text.replaceAll('\n', '\r')],
    ['a byte-order mark', (text) => `\ufeff${text}`],
    ['spaces at the ends of lines, and blank lines after', (text) => `${text.replace(/([:",])$/gm, '$1 \t')}\n\n`],
  ])('with %s reads the same', async (_, change) => expect(await read(change(clean))).toEqual(await read(clean)));

  test.each([
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'), /not UTF-8 text; save it as UTF-8/],
    ['UTF-16 and no mark', (text) => Buffer.from(text.replace(/\P{ASCII}/gu, 'x'), 'utf16le'), /as in UTF-16/],
    ['Latin-1', (text) => Buffer.from(text, 'latin1'), /not UTF-8 text; save it as UTF-8/],
    ['non-breaking spaces', indentWith('\u00a0\u00a0'), /a wide or non-breaking space \(U\+00A0\)/],
    ['wide spaces', indentWith('\u3000'), /a wide or non-breaking space \(U\+3000\)/],
    ['an invisible character', (text) => `\u200b${text}`, /an invisible character \(U\+200B\)/],
  ])('with %s is refused by cause', async (_, change, cause) => {
    await expect(async () => read(change(clean))).rejects.toThrow(cause);
  });
});

test.each(YAML_FILES)('%s with tabs gets one message', async (_, read, clean) => {
  const { message } = await (async () => read(indentWith('\t')(clean)))().catch((error) => error);
  expect(faultsIn(message)).toEqual([expect.stringMatching(/indented with a tab/)]);
});

test.each(JSON_FILES)('%s may have tabs, but no curly quotes', async (_, read, clean) => {
  expect(await read(indentWith('\t')(clean))).toEqual(await read(clean));
  await expect(async () => read(clean.replace(/"(\w+)"/, '“$1”'))).rejects.toThrow(/a curly quote \(U\+201C\)/);
});

describe('a character that YAML takes for data', () => {
  test.each([
    ['      y: 1\n      \u00a0z: 2', /^w.yaml:5:7: YAML reads a wide .* as part of this key/],
    ['      y: ${1}\u00a0', /^w.yaml:4:10: warning: YAML reads a wide .* as part of this value/],
    ['      y: “text”', /^w.yaml:4:10: warning: YAML reads a curly quote/],
    ['      y: 1\n      z：2', /^w.yaml:5:7: this line has a full-width character \(U\+FF1A\)/],
  ])('is named in %j', async (lines, message) => {
    const { report } = await load(`steps:\n  a:\n    assign:\n${lines}\n`);
    expect(faultsIn(report)).toEqual([expect.stringMatching(message)]);
  });

  test('is left alone inside text and in quotes', async () => {
    const { report } = await load('steps:\n  a:\n    return:\n      - 山田\u3000太郎：“x”\n      - "\u00a0a\u00a0"\n');
    expect(report).toBe('');
  });
});

test.each([
  ['return: @', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
  ['return: @  # which: one', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
  ['return: @', `\${args.a ? "it's" : "no"}`, `'\${args.a ? "it''s" : "no"}'`],
  ['return:\n      @', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
  ['return:\n      - @', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
  ['return:\n      - @', '${args.a ? "x" : "y"}', `'\${args.a ? "x" : "y"}'`],
  ['assign:\n      結果: @', 'is ${args.a ? 1 : 2}', '"is ${args.a ? 1 : 2}"'],
  ['return: [@]', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
  ['return: {x: @}', '${args.a ? 1 : 2}', '"${args.a ? 1 : 2}"'],
])('an unquoted choice in %j is shown quoted, and then loads', async (step, bare, quoted) => {
  const withValue = (value) => load(`steps:\n  a:\n    ${step.replace('@', () => value)}\n`);
  const { report } = await withValue(bare);
  expect(faultsIn(report)).toHaveLength(1);
  expect(report.slice(-quoted.length)).toBe(quoted);
  expect((await withValue(quoted)).report).toBe('');
});

test('a colon in a command, and a line that is indented too far, are told apart', async () => {
  expect((await load('steps:\n  - name: a\n    run: echo note: done\n')).report).toMatch(/put the value in quotes$/);
  expect((await load('steps:\n  - name: a\n      run: ls\n')).report).toMatch(/indentation of the next line/);
});

/** The steps without their places in the file. */
const meaningOf = async (text) => (await readWorkflow(text)).steps.map(({ line, column, ...step }) => step);

test.each([
  ['flow', 'steps: {a: @}', 'run: ls, timeout: 5s', 'timeout: 9s', 'run: ls, timeout: 9s'],
  ['job', 'steps: [@]', 'name: a, run: ls', 'run: pwd', 'name: a, run: pwd'],
  ['graph', 'steps: [@]', 'id: a, type: notify, retry: 1', 'retry: 2', 'id: a, type: notify, retry: 2'],
])('anchors and merge keys work in a %s file', async (_, steps, base, own, merged) => {
  const withStep = (step) => meaningOf(`x-base: &base {${base}}\n${steps.replace('@', step)}`);
  expect(await withStep('*base')).toEqual(await withStep(`{${base}}`));
  expect(await withStep(`{${own}, <<: *base}`)).toEqual(await withStep(`{${merged}}`));
});

test('yes and on are booleans in a graph file, unless they are quoted, and text in a flow file', async () => {
  const graph = (word) =>
    readWorkflow(`inputs: [{name: a, default: ${word}}, {name: b, required: ${word}}]\nsteps: [{id: s, type: notify}]`);
  const inputsOf = async (word) => (await graph(word)).inputs.map((input) => input.defaultJson ?? input.required);
  for (const word of ['yes', 'On', 'true']) expect(await inputsOf(word)).toEqual(['true', true]);
  for (const word of ['NO', 'off']) expect(await inputsOf(word)).toEqual(['false', false]);
  expect(await inputsOf('"no"')).toEqual(['"no"', false]);
  expect(await meaningOf('steps: {a: {return: no}}')).toEqual(await meaningOf('steps: {a: {return: "no"}}'));
});

describe('a number where text is meant', () => {
  test.each([
    'args: {v: {type: string, default: @}}\nsteps: {@: {run: ls, env: {V: @}}}',
    'steps: [{name: @, run: ls, env: {V: @}}]',
    'version: @\nsteps: [{id: a, type: output, output: {template: @}}]',
  ])('is what was typed, in %j', async (text) => {
    const [bare, quoted] = [
      await readWorkflow(text.replaceAll('@', '1.10  ')),
      await readWorkflow(text.replaceAll('@', '"1.10"')),
    ];
    expect(bare).toEqual(quoted);
  });

  test.each([
    [
      '{call: http.get, args: {url: "http://localhost", query: {v: 1.10}}}',
      /warning: YAML drops .*write "1.10" for text/s,
    ],
    ['{call: workflow.run, args: {name: 2026}}', /must be a workflow's name.*write "2026"/s],
  ])('is shown quoted, in %s', async (step, message) =>
    expect((await load(`steps: {a: ${step}}`)).report).toMatch(message),
  );
});

describe("another system's file", () => {
  const google = '- fetch:\n    call: http.get\n    args: {url: "${url}"}\n- done:\n    return: ${a and b}\n';
  const job =
    '  build:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - run: make\n';
  test.each([
    ['Google Cloud Workflows', google],
    [
      'Google Cloud Workflows',
      `main:\n  params: [args]\n  steps:\n${google.replace(/^(?=.)/gm, '    ')}helper:\n  steps: []\n`,
    ],
    ['GitHub Actions', `name: CI\non: [push]\nenv: {A: "\${{ github.sha }}"}\njobs:\n${job}`],
    ['GitHub Actions', 'name: Greet\ninputs: {who: {required: true}}\nruns:\n  using: composite\n  steps: []\n'],
  ])('is named once as %s', async (system, text) => {
    expect(faultsIn((await load(text)).report)).toEqual([
      `w.yaml:1:1: this is a ${system} file, which Stepwell does not run`,
    ]);
  });

  test.each([
    'steps:\n  main:\n    steps:\n      jobs: {return: 1}\n',
    'on: {webhook: {}}\nruns-on: linux\nsteps:\n  - {name: jobs, run: make}\n',
    `main:\n  steps: [{a: {return: 1}}]\njobs:\n${job}steps:\n  - {id: a, type: notify}\n`,
  ])('is not what %j is taken for', async (text) => expect((await load(text)).program).toBeDefined());
});
