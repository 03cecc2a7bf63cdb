// A run's id means the same to every caller, whoever started the run.
import { describe } from 'vitest';
import { canRun, MODES, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';

const FILES = {
  'workflows/double.yaml':
    'args: {n: {type: integer, required: true}, by: {default: 2}}\nsteps: {a: {return: "${args.n * args.by}"}}',
  'workflows/masked.yaml':
    'params: [{name: pass, type: string, mask: true}, {name: n, type: number, default: 1}]\nsteps: [{name: a, run: "true"}]',
  'workflows/outer.yaml': 'steps: {a: {call: workflow.run, args: {name: masked, inputs: {pass: hush}}}}',
  'workflows/other.yaml': 'steps: {a: {return: other}}',
  'workflows/parent.yaml': 'steps: {a: {call: workflow.run, args: {name: double, inputs: {n: 4}}}}',
};

describe.concurrent.for(MODES.filter(canRun).slice(0, 2))('an id that is taken, %s', (mode) => {
  test('gives its run for the same content, and is refused for any other', async ({ open, expect }) => {
    const site = (await open(mode)).write(FILES);
    const { api, ok, url, token } = await startService(site, []);
    const post = async (workflow, id, inputs) =>
      (await api(`workflows/${workflow}/runs`, { body: { id, inputs } })).status;
    expect(await site.json('run', 'double', '--id', 'cli', '--input', 'n=1')).toBe(2);
    await ok('workflows/double/runs?wait=60', { id: 'http', inputs: { n: 2 } });
    const parent = await ok('workflows/parent/runs?wait=60', {});
    const [child] = (await ok(`runs/${parent.id}/steps`)).children;

    for (const [id, n] of [
      ['cli', 1],
      ['http', 2],
      [child.id, 4],
    ]) {
      const statuses = [
        await post('double', id, { n }),
        await post('double', id, { n, by: 2 }),
        await post('double', id, { n: 9 }),
        await post('other', id, {}),
      ];
      expect(statuses, id).toEqual([200, 200, 409, 409]);
    }
    expect(await post('double', 'cli', { by: 2, n: 1 })).toBe(200);

    await ok('workflows/masked/runs', { id: 'masked', inputs: { pass: 'hush' } });
    const repeats = [
      { pass: 'hush' },
      { n: 1, pass: 'hush' },
      { pass: 'hush', n: 2 },
      { pass: 'other' },
      { pass: '***' },
    ];
    expect(await Promise.all(repeats.map((inputs) => post('masked', 'masked', inputs)))).toEqual([
      200, 200, 409, 409, 409,
    ]);
    const [hidden] = (await ok(`runs/${(await ok('workflows/outer/runs?wait=60', {})).id}/steps`)).children;
    expect(await Promise.all(repeats.slice(0, 3).map((inputs) => post('masked', hidden.id, inputs)))).toEqual([
      200, 200, 409,
    ]);

    for (const env of [{}, { STEPWELL_URL: url, STEPWELL_TOKEN: token, STEPWELL_DATABASE_URL: undefined }]) {
      const run = (...args) => site.start(['run', '--id', 'http', ...args], { env });
      expect(await run('double', '--input', 'n=2')).toMatchObject({ exitCode: 0, stdout: '4' });
      expect(await run('double')).toMatchObject({ exitCode: 0, stdout: '4' });
      expect(await run('double', '--input', 'n=9')).toMatchObject({
        exitCode: 2,
        stdout: '',
        stderr: expect.stringContaining('was started with other content'),
      });
      expect(await run('other')).toMatchObject({
        exitCode: 2,
        stdout: '',
        stderr: expect.stringContaining('is a run of double'),
      });
    }
  });
});
