// `stepwell test`, as a command and beside a real run.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from './support/fixtures.js';

const hello = (output) =>
  `workflow: hello\ntests: [{name: greets, inputs: {name: Ada}, expect: {output: "${output}"}}]`;

test('exits with 0, 1 or 2, writes a report, and opens no database', async ({ open, expect }) => {
  const site = await open('embedded');
  site.write({
    'workflows/hello.yaml': 'steps: {greet: {return: "Hello, ${args.name}"}}',
    'workflows/hello.test.yaml': hello('Hello, Ada'),
  });
  expect(await site.start(['test'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 test passed.') });

  site.write({ 'tests/wrong.test.yaml': hello('Hi, Ada') });
  const failed = await site.start(['test', 'tests', '--junit', 'out/junit.xml']);
  expect(failed).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/- Hi, Ada\n +\+ Hello, Ada/) });
  expect(failed.stderr).toMatch(/: stepwell test tests\/wrong.test.yaml --name=greets$/);
  expect(fs.readFileSync(path.join(site.dir, 'out/junit.xml'), 'utf8')).toContain('tests="1" failures="1"');

  site.write({ 'tests/wrong.test.yaml': hello('').replace('expect', 'expcet') });
  const fault = expect.stringContaining('tests/wrong.test.yaml:2:45: unknown key "expcet" in a test');
  expect(await site.start(['test'])).toMatchObject({ exitCode: 2, stderr: fault });
  const validated = await site.start(['validate']);
  expect(validated).toMatchObject({ exitCode: 2, stderr: fault });
  expect(validated.stderr).toContain('1 of 3 files has faults.');
  expect((await site.start(['run', 'tests/wrong.test.yaml'])).stderr).toContain('stepwell test tests/wrong.test.yaml');
  expect(fs.existsSync(path.join(site.dir, '.stepwell'))).toBe(false);
});

test('mocks and built-ins give what a real run gets', async ({ open, own, expect }) => {
  const server = await own(http.createServer((_, response) => response.writeHead(500).end('oops')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const steps = {
    http: `call: http.get, args: {url: "http://127.0.0.1:${server.address().port}/a?b"}`,
    exit: 'run: "echo bad >&2; exit 3"',
    printed: `run: "echo a; echo '[1]'"`,
    slow: 'run: sleep 9, timeout: 10ms',
    signal: 'call: signal.wait, args: {name: go, timeout: 1ms}',
    person: 'call: human.approve, args: {timeout: 1ms}',
    set: 'call: store.set, args: {key: k, value: 1, ifEquals: null}',
    conflict: 'call: store.set, args: {key: k, value: 2, ifEquals: 0}',
    child: 'call: workflow.run, args: {name: child}',
    inputs: 'call: workflow.run, args: {name: child, inputs: {m: 1}}',
    invalid: 'call: sql.query, args: {url: "${run.workflow}", sql: select 1}',
    publish: 'call: entity.publish, args: {name: a, kind: b, content: c}',
    resolve: 'call: entity.resolve, args: {kind: none}',
    deadlock: 'lock: k, steps: {inner: {lock: k, call: sys.log}}',
    notify: 'call: notify.send, args: {message: m}',
  };
  const caught = 'except: {as: got, assign: {got: "${[got.code, got.message, got.status, got.exitCode]}"}}';
  const body = Object.entries(steps).map(
    ([name, step]) =>
      `  ${name}: {try: {${step}${name === 'deadlock' ? '' : ', result: got'}}, ${caught}}\n  keep-${name}: {assign: {all: "\${map.put(all, '${name}', got)}"}}\n`,
  );
  const site = await open('embedded');
  site.write({
    'workflows/all.yaml': `steps:\n  start: {assign: {all: {}}}\n${body.join('')}  done: {return: "\${all}"}`,
    'workflows/child.yaml': 'args: {n: {type: integer}}\nsteps: {a: {raise: {code: mine, message: broke}}}',
  });
  const output = await site.json('run', 'all');
  expect(Object.keys(output)).toEqual(Object.keys(steps));
  const mocks = [
    { step: 'http', status: 500, body: 'oops' },
    { step: 'exit', exitCode: 3, stderr: 'bad\n' },
    { step: 'printed', stdout: 'a\n[1]\n' },
    { step: 'slow', takes: '9s' },
    { step: 'publish' },
    { step: 'resolve' },
  ];
  site.write({
    'all.test.yaml': JSON.stringify({ workflow: 'all', tests: [{ name: 't', mocks, expect: { output } }] }),
  });
  const { exitCode, stdout, stderr } = await site.start(['test']);
  expect(exitCode, stdout + stderr).toBe(0);
});
