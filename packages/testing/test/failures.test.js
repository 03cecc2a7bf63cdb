// What a test that fails, or a file with faults, tells its author.
import fs from 'node:fs';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { TEST_FILE, toJunit } from '../src/index.ts';
import { run, runFiles } from './support.js';

const SHOP = `
args: {n: {type: integer, default: 2}}
steps:
  each:
    parallel:
      in: \${array.range(args.n)}
      as: n
      steps:
        get: {call: http.get, args: {url: "https://a.example/\${n}"}}
  log: {call: sys.log, args: {message: hello}}
  check:
    switch: [{condition: "\${args.n > 5}", raise: many}]
  done: {return: {name: Ada, tags: [a, b], id: x1}}`;

test('an effect without a mock does not happen, is not caught, and shows a mock that works', async () => {
  const workflow = `
steps:
  each:
    parallel:
      in: [1]
      as: n
      onError: ignore
      steps:
        guarded:
          try: {steps: {"touch it": {run: touch mark, retry: 3, continue-on-error: true}}}
          except: {steps: {oh: {return: caught}}}`;
  const { problems, dir } = await run(workflow, '\n- name: t');
  expect(problems.t).toMatchInlineSnapshot(`
    "w.test.yaml:3:3: the step touch it [0] calls run, which is not mocked
      its arguments: {"command":"touch mark"}
      add this under "mocks":
        - {step: "touch it", stdout: ""}"
  `);
  expect(fs.existsSync(`${dir}/mark`)).toBe(false);
  const mended = await run(workflow, `\n- name: t\n  mocks:\n${problems.t.split('\n').at(-1)}`);
  expect([mended.count, mended.problems]).toEqual([1, {}]);
});

test('each expectation can fail, and says how', async () => {
  const mocked = (name, rest) => `\n- {name: ${name}, mocks: [{step: get}], ${rest}}`;
  const { problems, summary } = await run(
    SHOP,
    [
      mocked('output', 'expect: {output: {tags: [a], name: Bob, id: {$matches: ^x}, more: null}}'),
      mocked('status', 'expect: {error: {code: http}}'),
      mocked('count', 'expect: {calls: [{step: get, count: 1}]}'),
      mocked('args', 'expect: {calls: [{step: get, args: {url: "https://b.example"}}]}'),
      mocked('order', 'expect: {order: [log, get]}'),
      mocked('items', 'expect: {items: [{key: 1, state: dead}, {state: completed, count: 3}]}'),
      mocked('rest', 'expect: {reached: [check/0], notReached: [done], elapsed: 1s, logs: [bye], store: {a: 1}}'),
      mocked('left over', 'signals: [{name: go}], approvals: [{}]'),
      '\n- {name: unused, mocks: [{step: get, item: 7}, {step: get, sequence: [{times: 2}, {status: 500}]}]}',
      '\n- {name: near, mocks: [{step: get, args: {url: "https://a.example/0"}}]}',
      '\n- {name: error, mocks: [{step: get, status: 500}], expect: {error: {code: http, status: 404}}}',
      '\n- {name: fails, mocks: [{step: get, status: 500, body: oops}]}',
    ].join(''),
  );
  const withoutLog = Object.entries(problems).map(([name, text]) => `${name}\n${text.split('\nthe log ends')[0]}`);
  expect(withoutLog.join('\n\n')).toMatchInlineSnapshot(`
    "output
    w.test.yaml:3:49: the output differs
      - expected, + actual
        tags:
          - a
      - name: Bob
      +   - b
      + name: Ada
        id:
          $matches: ^x
      - more: null

    status
    w.test.yaml:4:3: the run should fail, but completed
      its output: {"name":"Ada","tags":["a","b"],"id":"x1"}

    count
    w.test.yaml:5:56: call at "get": expected 1, but found 2
      the calls were:
        get [0]: http.get
        get [1]: http.get

    args
    w.test.yaml:6:55: call at "get" with {"url":"https://b.example"}: expected at least 1, but found 0
      - expected, + actual
      - url: https://b.example
      + url: https://a.example/0

    order
    w.test.yaml:7:48: there was no call at "get" after the call at "log"
      the order was:
        get [0]: http.get
        get [1]: http.get
        log: sys.log

    items
    w.test.yaml:8:56: items with {"key":"1","state":"dead"}: expected at least 1, but found 0
      - expected, + actual
        key: "1"
      - state: dead
      + state: completed
    w.test.yaml:8:79: items with {"state":"completed"}: expected 3, but found 2
      of 2 items:
        0 is completed at get
        1 is completed at get

    rest
    w.test.yaml:9:113: the store differs
      - expected, + actual
      - a: 1
      + a: null
    w.test.yaml:9:47: the step "check/0" was not reached
    w.test.yaml:9:67: the step "done" was reached
    w.test.yaml:9:87: the run took 0ms, which is 1s less than 1s
    w.test.yaml:9:100: no line of the log has "bye"

    left over
    w.test.yaml:10:53: nothing waited for the signal "go"
    w.test.yaml:10:78: nothing waited for this decision

    unused
    w.test.yaml:11:26: this mock was never used
    w.test.yaml:11:48: this mock has 3 answers, but got 2 calls

    near
    w.test.yaml:12:3: the step get [1] calls http.get, which is not mocked
      the mock on line 12 has other arguments:
      - expected, + actual
      - url: https://a.example/0
      + url: https://a.example/1
      add this under "mocks":
        - {step: get, status: 200, body: ""}

    error
    w.test.yaml:13:61: the error differs
      - expected, + actual
        code: http
      - status: 404
      + status: 500

    fails
    w.test.yaml:14:3: the run should complete, but failed
      at get, with the code http: GET https://a.example/0 answered 500 Internal Server Error: oops"
  `);
  expect(problems.output).toMatch(/the log ends with:\n {2}log: hello$/);
  expect(summary).toMatchInlineSnapshot(`
    "No test reached:
      workflows/w.yaml:12:14: check/0
    0 tests passed, 12 failed. Steps reached: 5 of 6."
  `);
});

test('a run that is stuck or endless fails', async () => {
  const { problems } = await run(
    `
steps:
  choose:
    switch:
      - {condition: "\${args.way == 'spin'}", next: choose}
      - {condition: "\${args.way == 'poll'}", call: sys.sleep, args: {seconds: 1}, next: choose}
      - {condition: "\${args.way == 'ask'}", call: human.approve, args: {approvers: [ada]}}
  wait: {call: signal.wait, args: {name: paid}}`,
    `
- {name: spin, inputs: {way: spin}}
- {name: poll, inputs: {way: poll}, maxCalls: 50}
- {name: stuck, signals: [{name: payed}]}
- {name: stranger, inputs: {way: ask}, approvals: [{by: bob}]}`,
  );
  expect(Object.values(problems).join('\n\n')).toMatchInlineSnapshot(`
    "w.test.yaml:3:3: the run has not ended after 100,000 steps, and may loop for ever
      choose in w ran 50,005 times
      choose/0 in w ran 50,005 times
      if it needs more, raise "maxSteps"

    w.test.yaml:4:3: the run has not ended after 50 calls, and may loop for ever
      choose in w ran 51 times
      choose/1 in w ran 51 times
      if it needs more, raise "maxCalls"

    w.test.yaml:5:3: the run is stuck: it waits for what never comes
      wait waits for the signal "paid"
      expect "status: waiting", or add to the test:
        signals: [{name: "paid"}]

    w.test.yaml:6:53: bob may not decide: the approvers are ada"
  `);
});

test('a mock of the file that no test uses gets a warning', async () => {
  const { summary } = await run(SHOP, '\n- {name: t, inputs: {n: 0}}\nmocks: [{step: get}]');
  expect(summary).toContain('w.test.yaml:4:9: warning: no test used this mock');
});

test('all the faults of a file come at once, each at its place', async () => {
  const { faults, count } = await run(
    SHOP,
    `
- name: a
  input: {}
  cancel: soon
  secrets: {KEY: x}
  mocks:
    - {step: gett}
    - {call: http.gett}
    - {call: http.post}
    - {step: done}
    - {step: get, stdout: x}
    - {step: get, result: {status: 500}}
    - {step: get, real: true}
    - {step: get, status: 99, sequence: []}
    - {step: get, error: x, body: y}
    - {workflow: other, step: get}
    - {status: 200}
- name: a
  inputs: {n: two}
  signals: {name: go}
  expect:
    status: faild
    error: boom
    output: [{$match: a}, {$matches: "("}]
    order: [lgo]
- mocks: []`,
  );
  expect(count).toBe(0);
  expect(faults.replace(/^ +\d* \|.*\n?/gm, '')).toMatchInlineSnapshot(`
    "w.test.yaml:4:3: unknown key "input" in a test
        = did you mean "inputs"?
    w.test.yaml:5:11: "cancel" must be a duration such as 500ms, 30s, 1h30m or 2d, but is "soon"
    w.test.yaml:6:13: w does not declare the secret "KEY"
        = any other variable goes under "env"
    w.test.yaml:8:14: w has no step "gett"
        = did you mean "get"?
    w.test.yaml:9:14: there is no action "http.gett"
        = did you mean "http.get"?
    w.test.yaml:10:14: w does not call http.post
         = did you mean "http.get"?
    w.test.yaml:11:14: the step "done" makes no call
    w.test.yaml:12:19: a mock of http.get has no "stdout"
         = it takes status, headers, body or error
    w.test.yaml:13:19: a mock of http.get has no "result"
         = it takes status, headers, body or error
    w.test.yaml:14:19: only the workspace's own actions can be real in a test, and http.get is built in
    w.test.yaml:15:19: "status" goes inside the answers of "sequence"
    w.test.yaml:15:27: "status" must be a whole number from 200 to 599, but is "99"
    w.test.yaml:15:41: "sequence" needs at least one answer
    w.test.yaml:16:29: an answer has "error" or "body", not both
    w.test.yaml:17:18: there is no workflow "other"
    w.test.yaml:18:7: a mock needs "step" or "call"
    w.test.yaml:19:9: another test is already named "a"
    w.test.yaml:20:11: the input "n" must be a whole number, but is "two"
    w.test.yaml:21:12: "signals" must be a list
         = start each entry with "- "
    w.test.yaml:23:13: "status" must be one of completed, failed, cancelled, waiting, but is "faild"
         = did you mean "failed"?
    w.test.yaml:24:12: "error" must be a map
         = write "error: {code: …}" or "error: {message: …}"
    w.test.yaml:25:13: a run that is failed has no output
    w.test.yaml:25:15: there is no matcher "$match"
         = did you mean "$matches"?
    w.test.yaml:25:38: "(" is not an RE2 pattern: error parsing regexp: missing closing ): \`(\`
    w.test.yaml:26:13: w has no step "lgo"
         = did you mean "log"?
    w.test.yaml:27:3: a test needs "name"
    "
  `);
});

test('a workflow is found by name or path, and its own faults are shown', async () => {
  const tests = '\ntests: [{name: t, expect: {output: 1}}]';
  const { faults, count } = await runFiles({
    'workflows/hello.yaml': 'steps: {a: {return: 1}}',
    'workflows/broken.yaml': 'steps: {a: {retrun: 1}}',
    'workflows/hello.test.yml': `workflow: hello.yaml${tests}`,
    'tests/a.test.yaml': `workflow: helo${tests}`,
    'tests/b.test.yaml': `workflow: broken${tests}`,
    'tests/c.test.yaml': `workflow: ../gone.yaml${tests}`,
  });
  expect(count).toBe(1);
  expect(faults).toMatch(/a\.test\.yaml:1:11: there is no workflow "helo".*did you mean "hello"/s);
  expect(faults).toContain('broken.yaml:1:13: unknown key "retrun"');
  expect(faults).toContain('gone.yaml: there is no such file');
});

test('the JUnit report keeps any text as text', async () => {
  const { results } = await run(
    'steps: {a: {raise: "]]> <b> &amp; \\e"}}',
    `\n- {name: "<a href='x'> & \\"\\0"}\n- {name: "true", expect: {status: failed}}`,
  );
  const xml = toJunit([...results, { file: 'bad.test.yaml', tests: [], faults: 'a < b' }]);
  expect(XMLValidator.validate(xml)).toBe(true);
  expect(xml).not.toMatch(/[^\P{Cc}\n]/u);
  const { testsuites } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(xml);
  expect(testsuites).toMatchObject({
    tests: '3',
    failures: '1',
    errors: '1',
    testsuite: [
      {
        testcase: [
          { name: `<a href='x'> & "\ufffd`, failure: { '#text': expect.stringContaining(']]> <b> &amp; \ufffd') } },
          { name: 'true', line: '4' },
        ],
      },
      { testcase: { error: { '#text': 'a < b' } } },
    ],
  });
});

test('the schema becomes JSON Schema, with a description for every key', () => {
  const descriptions = [];
  JSON.stringify(z.toJSONSchema(TEST_FILE, { io: 'input' }), (key, value) => {
    if (key === 'properties') descriptions.push(...Object.values(value).map(({ description }) => description));
    return value;
  });
  expect(descriptions.length).toBeGreaterThan(100);
  expect(descriptions).not.toContain(undefined);
});

test('text that YAML takes for a number is a fault in a test file', async () => {
  const { faults } = await run('steps: {a: {return: "${args.to}"}}', '\n- {name: t, inputs: {to: +15550100}}');
  expect(faults).toContain('YAML would drop the plus sign of +15550100');
});
