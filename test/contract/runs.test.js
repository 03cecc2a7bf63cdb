// What a run does, in each of the three ways to run, beside a `stepwell serve`.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { canRun, MODES, servers } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';

const VALUE_LIMIT = 100_000;

const WORKSPACE = {
  'stepwell.yaml': `limits: {valueBytes: ${VALUE_LIMIT}, runDepth: 3, logBytes: 1KiB}`,
  'actions/own.mjs': `
    export const echo = ({ value }) => value;
    export const text = ({ bytes }) => 'x'.repeat(bytes - 2);
    export const about = (_, { idempotencyKey, attempt, run }) => {
      if (attempt === 1) throw new Error(idempotencyKey);
      return { idempotencyKey, attempt, run, sees: Object.keys(process.env).filter((name) => name.startsWith('STEPWELL_')) };
    };
    export function shout({ message }, { log }) { log(message); throw new Error(message); }
    export const stall = ({ url }, { signal }) =>
      new Promise((resolve) => signal.addEventListener('abort', () => fetch(url).then(() => resolve('too late'))));
    export async function talk({ url }, { log }) { log('before'); await fetch(url); log('after'); }`,
  'actions/typed.ts': 'export const double = ({ n }: { n: number }): number => n * 2;',
  'workflows/double.yaml': `
args: {n: {type: number, required: true}}
steps:
  work: {call: typed.double, args: {n: "\${args.n}"}, result: n}
  check: {switch: [{condition: "\${n < 0}", raise: {code: negative, message: below zero}}]}
  done: {return: "\${n}"}`,
  'workflows/nest.yaml': 'steps: {again: {call: workflow.run, args: {name: nest}}}',
  'workflows/selfish.yaml': 'concurrency: {limit: 1}\nsteps: {again: {call: workflow.run, args: {name: selfish}}}',
  'workflows/cross.yaml': `
concurrency: {limit: 1, key: "\${args.mine}"}
steps:
  leaf: {switch: [{condition: "\${!args.other}", return: reached}]}
  meet: ${get('cross?hold=cross')}
  child: {call: workflow.run, args: {name: cross, inputs: {mine: "\${args.other}"}}}`,
  'workflows/held.yaml': `steps: {wait: {try: ${get('${args.key}?hold=never')}, finally: ${get('${args.key}-tidy')}}}`,
};

describe.each(MODES)('%s', (mode) => {
  describe.runIf(canRun(mode)).concurrent('a run', () => {
    let site;
    let witness;
    let api;
    let files = 0;
    beforeAll(async () => {
      site = (await Site.create(mode, servers ?? {})).write(WORKSPACE);
      ({ witness } = site);
      api = await startService(site);
    });
    afterAll(() => site.close());

    const file = (text) => {
      const name = `w${files++}.yaml`;
      site.write({ [name]: text });
      return name;
    };
    const run = async (text) => api.finished((await api.submit(file(text))).id);
    const runByCommand = (text) => site.json('run', file(text), '--json');

    test('keeps awkward text and key order in inputs, results, errors, logs and output', async ({ expect }) => {
      const value = '{"b":"nul \\u0000 half \\ud83d 😀","2":[1.5],"\\u0000":null}';
      const name = file(`
steps:
  echo: {call: own.echo, args: {value: "\${args.value.b}"}, result: echoed}
  fail: {try: {call: own.shout, args: {message: "\${echoed}"}}, except: {as: e}}
  done: {return: ["\${args.value}", "\${echoed == args.value.b}", "\${e.message == echoed}"]}`);
      const { stdout } = await site.cli('run', name, '--id', 'awkward', '--inputs', `{"value":${value}}`);
      expect(stdout).toBe(`[${value},true,true]`);
      expect((await site.cli('logs', 'awkward')).stdout).toContain('fail/try: nul \\u0000 half');
      expect((await site.cli('show', 'awkward', '--json')).stdout).toContain(`"inputs":{"value":${value}}`);
    });

    test('retries under one idempotency key, and gives each step its own', async ({ expect }) => {
      const { output, id } = await runByCommand(`
name: keys
steps:
  a: ${get('flaky?fails=2', 'retry: {attempts: 3, delay: 20ms}')}
  b: ${get('steady')}
  c: {call: own.about, retry: {attempts: 2, delay: 0}, result: about}
  done: {return: "\${about}"}`);
      const keys = [...witness.of('flaky'), ...witness.of('steady'), output].map(
        ({ idempotencyKey }) => idempotencyKey,
      );
      expect([keys.length, new Set(keys.slice(0, 3)).size, new Set(keys).size]).toEqual([5, 1, 3]);
      expect(output).toMatchObject({ attempt: 2, run: { id, workflow: 'keys' }, sees: [] });
      const { steps } = await site.json('show', id, '--json');
      expect(steps[0]).toMatchObject({ path: 'a', does: 'http.get', counts: { retried: 2, completed: 1 } });
    });

    test('fails on an error status unless the file tests it, and retries only what may pass', async ({ expect }) => {
      const retry = 'retry: {attempts: 2, delay: 0}';
      const { error, status } = await runByCommand(`
steps:
  a: ${get('busy?status=503', `result: r, ${retry}`)}
  b: ${get('${r.status >= 500 ? r.status : 0}-gone?status=404', retry)}`);
      expect([witness.count('busy'), witness.count('503-gone'), status]).toEqual([2, 1, 'failed']);
      expect(error).toMatchObject({ code: 'http', status: 404, step: 'b', line: 4 });
    });

    test('sleeps no less than it is told, with timers that are near and far', async ({ expect }) => {
      await run(`
steps:
  a: ${get('sleep-0')}
  near: {call: sys.sleep, args: {seconds: 0.2}}
  b: ${get('sleep-1')}
  far: {call: sys.sleep, args: {seconds: 2s}}
  past: {call: sys.sleepUntil, args: {date: "2001-01-01T00:00:00Z"}}
  c: ${get('sleep-2')}`);
      const [a, b, c] = [0, 1, 2].map((n) => witness.of(`sleep-${n}`)[0].at);
      expect(b - a).toBeGreaterThanOrEqual(200);
      expect(c - b).toBeGreaterThanOrEqual(2000);
    });

    test('aborts an action on its timeout, and lets it stop before finally runs', async ({ expect }) => {
      const { error } = await run(`
steps:
  a: {try: {call: own.stall, args: {url: "@WITNESS@/stall-aborted"}}, timeout: 500ms, finally: ${get('stall-tidy')}}`);
      expect(error).toMatchObject({ code: 'timeout', step: 'a' });
      expect(witness.keys().filter((key) => key.startsWith('stall'))).toEqual(['stall-aborted', 'stall-tidy']);
    });

    test('times out as a whole, in a sleep and in a loop that has no effect', async ({ expect }) => {
      for (const step of ['{call: sys.sleep, args: {seconds: 1d}}', '{next: a}']) {
        const { error } = await run(`timeout-minutes: 0.01\nsteps: {a: ${step}}`);
        expect(error).toMatchObject({ code: 'timeout', message: 'the run timed out after 600ms', step: null });
      }
    });

    test('takes a result at the limit, and fails once on one byte more', async ({ expect }) => {
      const text = (bytes) => `{call: own.text, args: {bytes: ${bytes}}, retry: {attempts: 9, delay: 0}}`;
      const { id, error } = await run(`steps: {fits: ${text(VALUE_LIMIT)}, over: ${text(VALUE_LIMIT + 1)}}`);
      expect(error).toMatchObject({
        code: 'limit',
        step: 'over',
        message: expect.stringMatching(/100,001 bytes, over the limit of 100,000 bytes/),
      });
      expect((await api.steps(id)).steps.map(({ counts }) => counts)).toEqual([{ completed: 1 }, { failed: 1 }]);
    });

    test('cuts a log at its limit, between characters, and keeps a 20 KB error whole', async ({ expect }) => {
      const message = `a${'😀'.repeat(5000)}`;
      const { id, error } = await run(`steps: {a: {call: own.shout, args: {message: ${message}}}}`);
      expect(error.message).toBe(message);
      const lines = (await site.cli('logs', id)).stdout.split('\n');
      expect(lines).toEqual([expect.stringMatching(/a: a😀{255}$/u), expect.stringMatching(/rest is dropped.*1 KiB/)]);
    });

    test('shows a log line while its step still runs', async ({ expect }) => {
      await site.submit(file('steps: {a: {call: own.talk, args: {url: "@WITNESS@/talk?hold=talk"}}}'), 'talk');
      const follower = site.cli('logs', 'talk', '-f');
      await new Promise((resolve) => follower.stdout.once('data', resolve));
      witness.open('talk');
      expect((await follower).stdout).toMatch(/a: before\n.*a: after$/);
    });

    test('runs children by name, and catches their failure', async ({ expect }) => {
      const { output, id } = await run(`
steps:
  each: {parallel: {in: [1, 2], as: n, result: doubled, steps: {child: {call: workflow.run, args: {name: double, inputs: {n: "\${n}"}}}}}}
  init: {assign: {codes: []}}
  bad:
    for:
      in: [{name: double, inputs: {n: -1}}, {name: double}, {name: duoble}, {name: nest}, {name: selfish}]
      as: child
      steps: {call: {try: {call: workflow.run, args: "\${child}"}, except: {as: e, assign: {_: "\${array.push(codes, e.code)}"}}}}
  done: {return: ["\${doubled}", "\${codes}"]}`);
      expect(output).toEqual([
        [2, 4],
        ['negative', 'invalid_arguments', 'unknown_workflow', 'limit', 'deadlock'],
      ]);
      expect((await site.json('show', id, '--json')).children.map(({ workflow }) => workflow)).toEqual([
        'double',
        'double',
        'double',
        'nest',
        'selfish',
      ]);
      expect(await site.json('run', 'double', '--input', 'n=21')).toBe(42);
    });

    test("breaks a deadlock between two runs that each wait for the other's slot", async ({ expect }) => {
      await site.submit('cross', 'cross-a', '--inputs', '{"mine": "a", "other": "b"}');
      await api.sdk.start('cross', { mine: 'b', other: 'a' }, { id: 'cross-b' });
      await until(() => witness.count('cross') === 2);
      witness.open('cross');
      const ends = [await api.finished('cross-a'), await api.finished('cross-b')];
      expect(ends.map(({ status, error }) => error?.code ?? status).sort()).toEqual(['completed', 'deadlock']);
    });

    const parentOf = (key) => `
steps:
  child:
    try: {call: workflow.run, args: {name: held, inputs: {key: ${key}}}}
    except: {as: e, steps: {note: ${get(`${key}-caught-\${e.code}`)}, again: {raise: "\${e}"}}}
    finally: ${get(`${key}-parent-tidy`)}
  after: ${get(`${key}-after`)}`;
    const marksOf = (key) => witness.keys().filter((mark) => mark.startsWith(`${key}-`));

    test('is cancelled with its child, cleaning up from the inside out', async ({ expect }) => {
      await api.submit(file(parentOf('whole')), 'whole');
      await until(() => witness.count('whole'));
      expect((await site.cli('cancel', 'whole')).exitCode).toBe(0);
      const { exitCode, stdout } = await site.cli('resume', 'whole');
      expect([exitCode, stdout, witness.of('whole')[0].isOpen]).toEqual([1, '', false]);
      expect(marksOf('whole')).toEqual(['whole-tidy', 'whole-parent-tidy']);
    });

    test('enters its error handler once when only its child is cancelled', async ({ expect }) => {
      await api.submit(file(parentOf('part')), 'part');
      await until(() => witness.count('part'));
      const [child] = (await api.steps('part')).children;
      await Promise.all([site.cli('cancel', child.id), site.cli('cancel', child.id)]);
      expect((await api.finished('part')).error.code).toBe('cancelled');
      expect(marksOf('part')).toEqual(['part-tidy', 'part-caught-cancelled', 'part-parent-tidy']);
    });

    test('with a known id is followed, not started again', async ({ expect }) => {
      const name = file(
        `args: {n: {type: number, required: true}}\nsteps: {a: ${get('once')}, b: {return: "\${args.n}"}}`,
      );
      const both = await Promise.all([1, 1].map((n) => site.json('run', name, '--id', 'once', '--input', `n=${n}`)));
      expect([both, await site.json('run', name, '--id', 'once'), witness.count('once')]).toEqual([[1, 1], 1, 1]);
    });

    test('queues behind its concurrency key, in order, without a retry blocking itself', async ({ expect }) => {
      const name = file(`
name: limited
concurrency: {limit: 1, key: "\${args.key}"}
steps:
  a: ${get('slot-${run.id}-in?hold=slot')}
  b: ${get('slot-${run.id}-out?fails=1', 'retry: {attempts: 2, delay: 0}')}`);
      for (const id of ['a1', 'a2', 'a3', 'b1']) await api.submit(name, id, { key: id[0] });
      await until(() => witness.count('slot-a1-in') && witness.count('slot-b1-in'));
      expect(
        (await site.json('runs', '--workflow', 'limited', '--status', 'queued', '--json')).map(({ id }) => id),
      ).toEqual(['a3', 'a2']);
      witness.open('slot');
      expect((await api.finished('a3')).status).toBe('completed');
      expect(witness.keys().filter((key) => key.startsWith('slot-a'))).toEqual(
        ['a1', 'a2', 'a3'].flatMap((id) => [`slot-${id}-in`, `slot-${id}-out`, `slot-${id}-out`]),
      );
    });

    test('keeps its definition, while an edit reaches later runs and a broken one does not', async ({ expect }) => {
      const outputOf = async () =>
        (await run('steps: {a: {call: workflow.run, args: {name: edited}, result: r}, b: {return: "${r}"}}')).output;
      site.write({ 'workflows/edited.yaml': `steps: {a: ${get('edit?hold=edit')}, b: {return: old}}` });
      await site.submit('edited', 'edited');
      await until(() => witness.count('edit'));
      site.write({ 'workflows/edited.yaml': 'steps: {z: {return: new}}' });
      witness.open('edit');
      await until(async () => (await outputOf()) === 'new');
      site.write({ 'workflows/edited.yaml': 'steps: {z: {retrun: broken}}' });
      expect([(await api.finished('edited')).output, await outputOf()]).toEqual(['old', 'new']);
    });

    test('joins results that together are over the limit for one', async ({ expect }) => {
      const { output } = await run(`
steps:
  none: {parallel: {in: [], as: n, result: empty, steps: {a: {call: own.echo}}}}
  each: {parallel: {in: "\${array.range(500)}", as: n, concurrencyLimit: 300, result: all, steps: {a: {call: own.text, args: {bytes: "\${n + 2}"}}}}}
  done: {return: ["\${empty}", "\${list.pluck(all, 'length') == array.range(500)}", "\${json.encode(all).length > ${VALUE_LIMIT}}"]}`);
      expect(output).toEqual([[], true, true]);
    });
  });
});
