// What a run does in a test. Each workflow here has tests of its own, which must pass.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { run, runFiles, runWorkspace } from './support.js';

const ROOT = path.join(import.meta.dirname, '../../..');

async function passes(running) {
  const outcome = await running;
  expect({ faults: outcome.faults, problems: outcome.problems }).toEqual({ faults: '', problems: {} });
  expect(outcome.count).toBeGreaterThan(0);
  return outcome;
}

afterEach(() => vi.unstubAllEnvs());

test('every example workflow has tests that pass and reach all its steps', async () => {
  const { results, summary } = await passes(runWorkspace(path.join(ROOT, 'examples')));
  expect(results.map(({ file }) => file.replace('.test', ''))).toEqual(fs.readdirSync(`${ROOT}/examples/workflows`));
  expect(summary).toMatch(/^\d+ tests passed. Steps reached: (\d+) of \1\.$/);
});

test("the manual's example passes", async () => {
  const blocks = fs.readFileSync(`${ROOT}/docs/testing.md`, 'utf8').matchAll(/^```yml\n# (\S+)\n(.*?)^```/gms);
  const { count } = await passes(runFiles(Object.fromEntries(Array.from(blocks, ([, name, text]) => [name, text]))));
  expect(count).toBe(2);
});

test('an HTTP mock raises, retries and times out as a response does', () =>
  passes(
    run(
      `
args: {url: {type: string, default: "https://a.example/x"}}
steps:
  get: {call: http.get, args: {url: "\${args.url}"}, retry: {attempts: 2, delay: 0}, result: got}
  done: {return: ["\${got.status}", "\${got.body}", "\${got.headers['content-type']}"]}`,
      `
- {name: read, mocks: [{step: get, status: 404, body: {2: b, 1: a}}], expect: {output: [404, '{"2":"b","1":"a"}', application/json], calls: [{count: 1}]}}
- {name: retried, mocks: [{step: get, status: 429, headers: {Retry-After: 90}}], expect: {output: [429, "", null], elapsed: 90s, calls: [{count: 2}]}}
- {name: slow, mocks: [{step: get, takes: 1d}], expect: {error: {message: "GET https://a.example/x timed out after 1m"}, elapsed: 2m}}
- {name: down, mocks: [{step: get, error: refused}], expect: {error: {code: network}, calls: [{count: 2}]}}
- {name: final, mocks: [{step: get, error: {code: mine, retryable: false}}], expect: {error: {code: mine}, calls: [{count: 1}]}}
- {name: no URL, inputs: {url: nowhere}, expect: {error: {code: invalid_arguments}}}`,
    ),
  ));

test('a job has its outputs, its forgiveness and its timeouts', () =>
  passes(
    run(
      `
secrets: [{name: KEY, required: true}]
outputs: [{name: size, type: number, from: build.size}, {name: version, type: string, from: build.version}]
steps:
  - {name: lint it, run: lint, continue-on-error: true}
  - {name: build, id: build, run: make, working-directory: not/there}`,
      `
- name: outputs
  mocks: [{step: lint it, exitCode: 1}, {step: build, args: {command: make, env: {KEY: secret-KEY}}, outputs: {size: 12, version: 1.10}}]
  expect: {output: {size: 12, version: "1.10"}}
- {name: slow, mocks: [{call: run, takes: 1d}], expect: {error: {code: timeout, step: build}, elapsed: 20m}}
- {name: unset, secrets: {KEY: null}, expect: {error: {code: missing_secret}}}
- {name: masked, mocks: [{call: run, exitCode: 3, stderr: bad secret-KEY}], expect: {error: {message: "the command exited with code 3: bad ***"}}}`,
    ),
  ));

test('a graph has its agents, Python, branches, approvals and loops', async () => {
  const { summary } = await passes(
    run(
      `
steps:
  - {id: review, type: agent, agent: {prompt: Review it, output_fields: [verdict], quality_check: {enabled: true}}}
  - id: route
    type: conditional
    conditional: {branches: [{condition: "review.output_data.verdict == 'good'", goto: ask}, {condition: default, goto: mail}]}
  - {id: ask, type: human_approval, human_approval: {message: Ship?, channel: slack}}
  - {id: each, type: for_each, depends_on: [ask], for_each: {items: [a, b], steps: [count]}}
  - {id: count, type: python, python: {script: missing.py, args: {of: "\${for_each.item}"}}}
  - {id: mail, type: email, email: {to: a@example.com, subject: Bad, body: Sorry}}
outputs: {n: "\${count.output_data.n}", mail: "\${mail.output}"}`,
      `
- name: good
  mocks:
    - {step: review, reply: "Fine.\\nFINAL_OUTPUT:\\n  verdict: good"}
    - {step: ask}
    - {call: python, sequence: [{stdout: {n: 1}}, {stdout: {n: 2}}]}
  approvals: [{step: ask, at: 30d}]
  expect:
    output: {$contains: {n: "2"}}
    notReached: [mail]
    items: [{step: each, state: completed, count: 2}]
    order: [{call: notify.send}, {call: human.approve}, {args: {args: {of: a}}}, {args: {args: {of: b}}}]
- {name: bad, mocks: [{step: review, reply: {verdict: bad}}, {step: mail}], expect: {notReached: [ask, count], output: {$contains: {mail: {$matches: "^Sent 'Bad'"}}}}}
- {name: no field, mocks: [{step: review, reply: Fine.}], expect: {error: {code: structured_output_missing}}}
- {name: poor, mocks: [{step: review, reply: {verdict: good}, score: 0.2}], expect: {error: {code: low_quality}}}`,
    ),
  );
  expect(summary).toBe('4 tests passed. Steps reached: 6 of 6.');
});

test("signals come early, on time, late or never, and a wait stops the run's clock", () =>
  passes(
    run(
      `
timeout-minutes: 5
steps:
  nap: {call: sys.sleep, args: {seconds: 60}}
  first: {call: signal.wait, args: {name: go, timeout: 1d}, result: a}
  second: {call: signal.wait, args: {name: go}, result: b}
  done: {return: ["\${a}", "\${b}", "\${time.format(time.now())}"]}`,
      `
- {name: early, signals: [{name: go, payload: 1}, {name: go, payload: 2, at: 1s}], expect: {output: [1, 2, {$contains: "2026-01-01T00:01:00"}]}}
- {name: on time, now: "2030-05-01T00:00:00Z", signals: [{name: go, at: 9d}, {name: go, payload: x, at: 1h}], expect: {output: [x, null, {$contains: "2030-05-10"}]}}
- {name: late, signals: [{name: go, at: 2d}], expect: {error: {code: timeout, step: first}, elapsed: 1d1m}}
- {name: never, signals: [{name: go}], expect: {status: waiting}}`,
    ),
  ));

test('children are run or mocked, and are cancelled with their parent', () =>
  passes(
    run(
      `
timeout-minutes: 5
steps:
  start: {call: workflow.run, args: {name: child, inputs: {n: 2}}, result: got}
  done: {return: "\${got}"}`,
      `
- {name: run, approvals: [{at: 1d}], mocks: [{workflow: child, step: work, result: 3}], expect: {output: 6}}
- {name: mocked, mocks: [{step: start, result: 1}], expect: {output: 1, calls: [{workflow: child, count: 0}]}}
- {name: fails, approvals: [{}], mocks: [{call: own.work, error: broke}], expect: {error: {message: "child, step work: broke"}}}
- {name: cancelled, cancel: 1h, expect: {status: cancelled, logs: [tidied]}}`,
      {
        'actions/own.mjs': 'export function work() {}; throw new Error("loaded")',
        'workflows/child.yaml': `
steps:
  all:
    try:
      steps:
        ask: {call: human.approve}
        work: {call: own.work, result: got}
        done: {return: "\${got * args.n}"}
    finally: {call: sys.log, args: {message: tidied}}`,
      },
    ),
  ));

test('locks, throttles and slots take their time, and a failure cancels the other items', () => {
  const fanOut = (more, step) =>
    `{parallel: {in: "\${array.range(6)}", as: n, ${more}steps: {${step}: {call: http.get, args: {url: "https://a.example"}, stage: s`;
  return passes(
    run(
      `
steps:
  a: ${fanOut('', 'locked')}, lock: {key: k, limit: 2}}}}}
  b: ${fanOut('', 'throttled')}, throttle: {key: k, rate: 1/m}}}}}
  c: ${fanOut('concurrencyLimit: 2, ', 'limited')}}}}}`,
      `
- {name: time, mocks: [{call: http.get, takes: 10s}], expect: {elapsed: 6m10s}}
- name: stop
  mocks: [{step: limited, item: 1, status: 400, takes: 1s}, {call: http.get, takes: 10s}]
  expect: {status: failed, items: [{step: c, state: cancelled, count: 5}, {state: dead, key: 1, count: 1}, {state: completed, count: 12}]}`,
    ),
  );
});

test('a lock that can never be had raises deadlock, and one that is only busy does not', () => {
  const branch = (outer, inner) =>
    `{lock: ${outer}, steps: {nap: {call: sys.sleep, args: {seconds: 1}}, go: {call: workflow.run, args: {name: child, inputs: {key: "${inner}"}}}}}`;
  return passes(
    run(
      `
steps:
  both: {parallel: {in: [0, 1], as: n, steps: {one: ${branch('"k${n}"', '${args.keys[n]}')}}}}`,
      `
- {name: own, inputs: {keys: [k0, x]}, expect: {error: {code: deadlock}}}
- {name: crossed, inputs: {keys: [k1, k0]}, expect: {error: {code: deadlock}}}
- {name: busy, inputs: {keys: [k1, x]}, expect: {elapsed: 3s}}`,
      { 'workflows/child.yaml': 'steps: {a: {lock: "${args.key}", call: sys.sleep, args: {seconds: 1}}}' },
    ),
  );
});

test('a run sees nothing of this process, and its randomness follows the seed', async () => {
  vi.stubEnv('PLACE', 'outside');
  vi.stubEnv('KEY', 'outside');
  const { problems } = await run(
    `
secrets: [KEY]
steps:
  sh: {run: "true"}
  done: {return: "\${uuid.v4()}"}`,
    ['a', 'b', 'c, seed: 1']
      .map(
        (name) =>
          `\n- {name: ${name}, mocks: [{step: sh, args: {env: {PLACE: null, KEY: secret-KEY}}}], expect: {output: x}}`,
      )
      .join(''),
  );
  const [a, b, c] = Object.values(problems).map((text) => /\+ ([\da-f-]{36})$/.exec(text)[1]);
  expect(a).toBe(b);
  expect(a).not.toBe(c);
});
