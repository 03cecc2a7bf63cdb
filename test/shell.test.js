// Shell steps and job files, beside one embedded `stepwell serve`.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

describe.concurrent('a shell step', () => {
  let site;
  let server;
  beforeAll(async () => {
    site = await Site.create('embedded');
    site.write({
      'workflows/broken.yaml': 'steps: [{name: a}]',
      'workflows/sound.yaml': 'steps: [{name: a, run: echo 7}]',
      'sub/.keep': '',
    });
    server = await startService(site, [], {
      env: { A: 'host', B: 'host', C: 'host', DEBUG: 'host', DEPLITE_SECRET_KEY: 'made-up-key', PARAMS_OLD: 'host' },
    });
  });
  afterAll(() => site.close());

  /** Only a run that has options needs the command. */
  const run = async (id, text, ...options) => {
    site.write({ [`${id}.yaml`]: text });
    if (options.length > 0) return site.json('run', `${id}.yaml`, '--id', id, '--json', ...options);
    await server.submit(`${id}.yaml`, id);
    return server.finished(id);
  };
  const logOf = async (id) =>
    (await site.cli('logs', id)).stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => line.slice(20));
  const read = (name) => fs.readFileSync(path.join(site.dir, name), 'utf8');
  const exists = (name) => fs.existsSync(path.join(site.dir, name));

  test('in a bad file is reported and left out, while the other files load', async ({ expect }) => {
    expect(server.child.said).toMatch(/broken\.yaml:1:\d+: a step needs "run"/);
    expect(
      (await run('by-name', 'steps: {a: {call: workflow.run, args: {name: sound}, result: r}, b: {return: "${r}"}}'))
        .output,
    ).toBe(7);
  });

  test("of a job gets its run's variables, each layer over the one before", async ({ expect }) => {
    const text = `
env: {A: workflow, B: 1.10, REF: workflow}
secrets: [{name: KEY, required: true, scope: [one]}, UNSET]
steps:
  - {name: one, id: one, run: 'test "$KEY$DEPLITE_SECRET_KEY" = "$KEY$KEY" && test -n "$KEY"'}
  - name: two
    working-directory: sub
    env: {A: step}
    run: printf '["%s"]\\n' "$A $B $C $REF $DEBUG $JOB_ID $PARAMS_MY_KEY $DEPLITE_PARAM_MY_KEY [$PARAMS_OLD$KEY$DEPLITE_SECRET_KEY] \${PWD##*/}"`;
    expect((await run('env', text, '--ref', 'v2', '--debug', '--input', 'my-key=x')).output).toEqual([
      'step 1.10 host v2 1 env x x [] sub',
    ]);
    expect((await run('plain', text)).output).toEqual(['step 1.10 host workflow  plain   [] sub']);
  });

  test('of a job is retried, passed over, or fails the run, and its outputs are typed', async ({ expect }) => {
    const { output, status } = await run(
      'typed',
      `
retry: {max-attempts: 2, initial-delay-seconds: 0.01}
outputs:
  - {name: n, type: number, from: calc.n}
  - {name: ok, type: boolean, from: calc.ok}
  - {name: odd, type: number, from: calc.text}
  - {name: never, type: string, from: slow.x}
steps:
  - {name: slow, id: slow, run: sleep 600, timeout-minutes: 0.005, continue-on-error: true, retry: {max-attempts: 1}}
  - {name: gone, run: "true", working-directory: nowhere, continue-on-error: true}
  - name: calc
    id: calc
    run: |
      echo "$STEPWELL_STEP_KEY" >> keys
      printf 'n=1\\nn=2.5 kg\\r\\n ok = YES\\ntext=a=b\\nnoise\\n' >> "$DEPLITE_OUTPUT"
      echo '{"ignored": true}'
      test "$STEPWELL_ATTEMPT" = 2`,
    );
    expect([status, output]).toEqual(['completed', { n: 2.5, ok: true, odd: 'a=b', never: '' }]);
    expect(read('keys')).toMatch(/^(.+\n)\1$/);

    const { error } = await run(
      'piped',
      'steps: [{name: dump, run: "(echo no such table >&2; exit 3) | cat"}, {name: next, run: touch uploaded}]',
    );
    expect([error, exists('uploaded')]).toMatchObject([
      { code: 'exit', exitCode: 3, step: 'dump', message: 'the command exited with code 3: no such table' },
      false,
    ]);
    expect(
      (await run('sh', 'steps: [{name: a, shell: sh, run: "false | cat; false; echo {}; echo done"}]')).output,
    ).toEqual({});
    expect(
      (await run('whole', 'timeout-minutes: 0.01\nsteps: [{name: a, run: sleep 600, continue-on-error: true}]')).error
        .code,
    ).toBe('timeout');
  });

  test('of a flow takes values as text through env, and gives stdout, exitCode and output', async ({ expect }) => {
    const value = "it's\n* $(touch marker) `touch marker`";
    const { output } = await run(
      'flow',
      `
env: {TEXT: "\${args.text}"}
steps:
  show:
    run: |
      printf '%s|' "$TEXT" "$LIST"
      printf '\\n{"n": 1}\\nbye\\n'
    env: {LIST: "\${[1, 2]}"}
    result: shown
  probe: {run: exit 4, result: probed}
  strict: {try: {run: kill -9 $$, result: unread}, except: {as: e}}
  done: {return: ["\${shown}", "\${probed.exitCode}", "\${e.message}"]}`,
      '--input',
      `text=${value}`,
    );
    expect(output).toEqual([
      { stdout: `${value}|[1,2]|\n{"n": 1}\nbye\n`, exitCode: 0, output: { n: 1 } },
      4,
      'the command was ended by SIGKILL',
    ]);
    expect(exists('marker')).toBe(false);
  });

  test('logs as its level says', async ({ expect }) => {
    const command = String.raw`printf '\e[32mgreen\e[0m\nsame\nsame\nsame\nWarning: hot\n10%%\r99%%\n'; printf 'x%.0s' {1..3000}; echo; sleep 0.3; echo ERROR: cold >&2`;
    const step = (level) => `\n  - name: ${level}\n    log_level: ${level}\n    run: |\n      ${command}`;
    await run('levels', `steps:${['silent', 'summary', 'verbose'].map(step).join('')}`);
    expect(await logOf('levels')).toEqual([
      ...['green', 'same', '(repeated 2 more times)'].map((line) => `info  summary: ${line}`),
      'warn  summary: Warning: hot',
      'info  summary: 99%',
      `info  summary: ${'x'.repeat(1999)}… (the rest of the line is cut)`,
      'error summary: ERROR: cold',
      ...['green', 'same', 'same', 'same'].map((line) => `info  verbose: ${line}`),
      'warn  verbose: Warning: hot',
      'info  verbose: 10%\\u000d99%',
      `info  verbose: ${'x'.repeat(3000)}`,
      'error verbose: ERROR: cold',
    ]);
    // The colours are kept for a terminal.
    const headers = { authorization: `Bearer ${server.token}` };
    const { data } = await (await fetch(`${server.url}/api/v1/runs/levels/logs`, { headers })).json();
    expect(data.find(({ path }) => path === 'verbose').message).toBe('\x1b[32mgreen\x1b[0m');
  });

  test('quotes the error that follows a long progress bar, whatever its PATH', async ({ expect }) => {
    const command = `printf 'progress %d of many blocks\\r' {1..9000} >&2; echo fatal: disk full >&2; exit 1`;
    const { error } = await run('bar', `env: {PATH: /nowhere}\nsteps:\n  - name: a\n    run: |\n      ${command}`);
    expect(error.message).toBe('the command exited with code 1: fatal: disk full');
  });

  test('keeps a character that arrives a byte at a time, and a NUL', async ({ expect }) => {
    const { output } = await run(
      'bytes',
      String.raw`
steps:
  a:
    run: for byte in f0 9f 98 80 00; do printf "\x$byte"; sleep 0.05; done
    result: r
  b: {return: "${'${r.stdout}'}"}`,
    );
    expect([output, await logOf('bytes')]).toEqual(['😀\0', ['info  a: 😀\\u0000']]);
  });

  test('may print any amount, but not into a variable', async ({ expect }) => {
    const flood = 'head -c 65537 /dev/zero | tr "\\0" e >&2; head -c 300000000 /dev/zero | tr "\\0" o';
    const { error } = await run(
      'flood',
      `
secrets: [KEY]
steps:
  loud: {log_level: verbose, run: '${flood}', result: unread}
  read: {run: '${flood}', result: r}
  done: {return: "\${r.stdout}"}`,
    );
    expect(error).toMatchObject({
      code: 'limit',
      step: 'read',
      message: expect.stringContaining('300,000,000 bytes, over the limit of 16 MiB'),
    });
    const lines = await logOf('flood');
    expect(lines.filter((line) => /the rest is dropped.*10 MiB/.test(line))).toHaveLength(1);
    expect(lines.join('').length).toBeLessThan(11 * 2 ** 20);
  });

  test('has its whole group ended before the next attempt, and at its own end; a daemon stays', async ({ expect }) => {
    const { status } = await run(
      'group',
      `
steps:
  stubborn:
    timeout: 1s
    retry: {attempts: 2, delay: 0}
    run: |
      if [ "$STEPWELL_ATTEMPT" = 1 ]; then
        ( (trap '' TERM; while :; do echo first >> order; sleep 0.02; done) & wait ) &
        set -m; (trap '' TERM; for n in $(seq 3000); do echo first >> order; sleep 0.02; done)
      fi
      echo second >> order
      (while :; do echo leftover >> order; sleep 0.02; done) &
      perl -MPOSIX -e 'setsid; select undef, undef, undef, 0.05 until -e "release" or $n++ > 2000; open F, ">daemon"' &
  last: {run: echo last >> order; sleep 0.3; touch release}`,
    );
    expect(status).toBe('completed');
    expect(read('order')).toMatch(/^(first\n)+second\n(leftover\n)*last\n$/);
    await until(() => exists('daemon'));
  });

  test('keeps its log only for the latest runs, and its history for all', async ({ expect }) => {
    for (const id of ['old', 'kept', 'new'])
      await run(id, 'name: rotated\nlog_retention: 2\nsteps: [{name: a, run: echo hello}]');
    await until(async () => (await site.cli('logs', 'old')).stderr.includes('has been dropped'));
    expect([await logOf('old'), await logOf('kept')]).toEqual([[], ['info  a: hello']]);
    expect((await server.steps('old')).steps[0].counts).toEqual({ completed: 1 });
  });
});
