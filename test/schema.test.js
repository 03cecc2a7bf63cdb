// The shipped JSON Schemas, under a real validator, against the code that reads the same files.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Registry } from '../packages/actions/src/index.ts';
import { KINDS } from '../packages/cli/src/commands/schema.ts';
import { DEFAULT_LIMITS } from '../packages/expressions/src/index.ts';
import { compile, Table } from '../packages/language/src/index.ts';
import { ROOT } from './support/site.js';

const shipped = (kind) => createRequire(import.meta.url)(`stepwell/schemas/${kind}.schema.json`);
const ajv = new Ajv({ strictTypes: false });
const faults = (kind, value) => (ajv.validate(shipped(kind), value) ? '' : ajv.errorsText());

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const below = (folder) =>
  fs.readdirSync(path.join(ROOT, folder), { recursive: true }).map((file) => `${folder}/${file}`);

const WORKFLOWS = [
  ...[...below('examples/workflows'), ...below('test/fixtures/schema')].map(read),
  ...below('docs')
    .filter((file) => file.endsWith('.md'))
    .flatMap((file) => Array.from(read(file).matchAll(/^```yaml\n(.*?)^```/gms), ([, text]) => text)),
]
  .map((text) => parse(text, { merge: true }))
  .filter((file) => file.steps);

/** Each key that a schema offers. The keys of an `if` only tell shapes apart. */
function* keysOf(schema) {
  if (typeof schema !== 'object' || schema === null) return;
  const { if: _, default: __, properties = {}, ...rest } = schema;
  yield* Object.entries(properties);
  for (const part of [...Object.values(properties), ...Object.values(rest)]) yield* keysOf(part);
}

test.each(KINDS.map(({ name }) => name))('every key of a %s file has a description', (kind) => {
  const keys = [...keysOf(shipped(kind))];
  expect(keys.length).toBeGreaterThan(1);
  expect(keys.filter(([, { description }]) => !description).map(([name]) => name)).toEqual([]);
});

test('the schema has every table that the compilers check against', () => {
  const offered = new Set(
    Array.from(keysOf(shipped('workflow')), ([name, { description }]) => `${name}: ${description}`),
  );
  const known = Object.values(import.meta.glob('../packages/language/src/keys/*.ts', { eager: true }))
    .flatMap((module) => Object.values(module).filter((value) => value instanceof Table))
    .flatMap(({ keys }) => Object.entries(keys).map(([name, [, description]]) => `${name}: ${description}`));
  expect(known.length).toBeGreaterThan(300);
  expect(known.filter((key) => !offered.has(key))).toEqual([]);
});

test('every example and template passes', () => {
  for (const file of WORKFLOWS) expect(faults('workflow', file), JSON.stringify(file)).toBe('');
  const written = [...below('examples'), ...below('packages/workspace/templates')].filter(
    (file) => /\.(json|yaml)$/.test(file) && !/(package|tsconfig)\.json$/.test(file),
  );
  expect(written.length).toBeGreaterThan(30);
  for (const file of written) {
    const place = file.replace(/^.*templates\/(?!workspace)/, 'workflows/');
    const kind = KINDS.findLast(({ globs }) =>
      globs.some((glob) => !glob.startsWith('!') && path.matchesGlob(place, `**/${glob}`)),
    );
    expect(faults(kind.name, parse(read(file), { merge: true })), file).toBe('');
  }
});

describe('a slip', () => {
  /** Copies of a value, each with one unknown key or one value of another type. */
  function* slipsOf(value) {
    yield [[1]];
    if (typeof value !== 'object' || value === null) return;
    if (!Array.isArray(value)) yield { ...value, unheard: 1 };
    for (const [key, inner] of Object.entries(value)) {
      for (const slip of slipsOf(inner)) yield Array.isArray(value) ? value.with(key, slip) : { ...value, [key]: slip };
    }
  }

  test('is refused by the schema where the compiler finds a wrong key or type, and only where it finds a fault', async () => {
    const catalog = await new Registry({ workspace: path.join(ROOT, 'examples') }).catalog();
    const said = (file) =>
      compile(JSON.stringify(file), {
        defaultName: String(file.name ?? 'w'),
        catalog,
        limits: DEFAULT_LIMITS,
      }).diagnostics.map(({ message }) => message);
    const disagreements = [];
    let refused = 0;
    for (const file of WORKFLOWS) {
      const before = said(file);
      for (const slip of slipsOf(file)) {
        const messages = said(slip).filter((message) => !before.includes(message));
        const fault = faults('workflow', slip);
        if (fault) refused += 1;
        if (
          fault
            ? messages.length === 0
            : messages.some((message) => /^unknown key|^"[\w-]+" must .*, but (is|has) a list/.test(message))
        )
          disagreements.push(fault || messages[0]);
      }
    }
    expect([...new Set(disagreements)]).toEqual([]);
    expect(refused).toBeGreaterThan(500);
  });

  const step = (text) => ['workflow', `steps: {a: {${text}}}`];
  test.each([
    [...step('call: http.gte, args: {url: x}'), /call must be equal to one of/],
    [...step('call: http.get'), /required property 'args'/],
    [...step('call: http.get, args: {url: x, raiseForStatus: maybe}'), /raiseForStatus must match/],
    [...step('call: sys.log, args: {level: loud}'), /level must be equal to one of/],
    [...step('run: ls, return: 1'), /property name must be valid/],
    [...step('return: 1, args: {}'), /required property 'call'/],
    [...step('run: ls, timeout: soon'), /timeout must match/],
    [...step('run: ls, retry: 0'), /retry must be >= 1/],
    ['workflow', 'steps: [{name: a, run: ls, depends_on: [b]}]', /steps\/0 must NOT have additional/],
    ['workflow', 'steps: [{id: a, type: shel}]', /type must be equal to one of/],
    ['test', '{workflow: a, tests: [{name: b, expct: {}}]}', /additional/],
    ['settings', 'prot: 80', /additional/],
    ['settings', 'port: high', /port must be integer/],
    ['settings', 'limits: {valueBytes: 16MB}', /valueBytes must match/],
    ['events', 'triggers: [{type: cron, script: a.js}]', /required property 'cron'/],
    ['queues', 'workers: [{queue: a, concurency: 2}]', /additional/],
    ['tools', 'tools: [{name: 1}]', /name must be string/],
    ['view', '{title: a, queue: b}', /required property 'columns'/],
    ['folder', 'enabled: 1', /enabled must be boolean/],
    ['ledger', 'version: 2', /version must be equal/],
    ['operations', 'operations: [{id: a, actions: [{id: b, kind: stop}]}]', /kind must be equal/],
    ['map', 'systems: [{id: a, pipelines: {}}]', /pipelines must be array/],
  ])('in a %s file is refused: %s', (kind, text, fault) => {
    expect(faults(kind, parse(text))).toMatch(fault);
  });
});

test.each([
  ['workflow', 'steps: {a: {call: images.resize, args: {any: 1}, x-note: 1}, b: }'],
  [
    'workflow',
    'steps: {a: {call: http.get, args: "${args}"}, b: {call: email.send, args: {to: a@b, subject: 1, text: x}}}',
  ],
  ['workflow', 'steps: [{id: a, type: shell, retry: null, shell: {command: ls, allow_failure: yes}}]'],
  [
    'settings',
    '{port: 80, labels: [a, b], retention: 30d, limits: {valueBytes: 16MiB}, channels: {ops: "https://a.test/b"}}',
  ],
])('a %s file may have %s', (kind, text) => {
  expect(faults(kind, parse(text))).toBe('');
});
