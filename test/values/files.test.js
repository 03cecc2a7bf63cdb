// Files on their ways in and out of Stepwell, and how long they are kept.
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe } from 'vitest';
import { saveWhole } from '../../packages/actions/src/files/save.ts';
import { canRun, MODES, servers, test } from '../support/fixtures.js';
import { startMirror } from '../support/mirror.js';
import { startService } from '../support/service.js';
import { until } from '../support/until.js';

const sha256Of = (bytes) => createHash('sha256').update(bytes).digest('hex');
/** Of several chunks, the last one short. */
const PHOTO = randomBytes(1_300_000);

const RELAY = `
args: {photo: {type: file, required: true}, to: {type: string}}
steps:
  send: {call: http.post, args: {url: "\${args.to}/echo", body: "\${args.photo}"}, result: back}
  end: {return: {given: "\${args.photo}", back: "\${back.body}"}}`;

describe.for(MODES.filter(canRun))('%s', (mode) => {
  test('a file goes in and out by the command line, the API and the SDK', async ({ open, own, expect }) => {
    const [site, mirror] = [await open(mode), await own(startMirror())];
    site.write({ 'workflows/relay.yaml': RELAY, 'Käse.png': PHOTO });
    const saved = (name) => sha256Of(fs.readFileSync(path.join(site.dir, name)));
    const { url, token, api, sdk } = await startService(site);
    const remote = { env: { STEPWELL_URL: url, STEPWELL_TOKEN: token } };
    for (const [id, options] of Object.entries({ local: {}, remote })) {
      const inputs = ['--input', 'photo=Käse.png', '--input', `to=${mirror.url}`];
      const { given, back } = JSON.parse(
        (await site.start(['run', 'workflows/relay.yaml', '--id', id, ...inputs], options)).stdout,
      );
      expect(given).toMatchObject({ name: 'Käse.png', type: 'image/png', size: PHOTO.length, sha256: sha256Of(PHOTO) });
      expect(back).toEqual({ ...given, name: 'echo' });
      expect((await site.start(['download', id, '--to', id], options)).stdout).toBe(`${id}/Käse.png\n${id}/echo`);
      expect([saved(`${id}/Käse.png`), saved(`${id}/echo`)]).toEqual([given.sha256, given.sha256]);
      expect((await site.start(['download', id, '--to', id], options)).stderr).toContain('exists already');
    }

    for (const bytes of [PHOTO, Buffer.alloc(0)]) {
      const photo = await sdk.upload(bytes, { name: 'b.png' });
      const { back } = await sdk.result((await sdk.start('relay', { photo, to: mirror.url })).id);
      expect(sha256Of(await buffer(await sdk.download(back)))).toBe(sha256Of(bytes));
    }
    expect((await api(`files/${'0'.repeat(64)}`)).status).toBe(404);
    expect((await api(`files/${sha256Of(PHOTO)}`, { as: null })).status).toBe(401);
    expect((await api('workflows/relay/runs', { body: { inputs: { photo: '/etc/passwd' } } })).json.detail).toContain(
      'must be a file',
    );
  });
});

test('an upload over the limit is refused', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'stepwell.yaml': 'limits: {fileValueBytes: 1000000}',
    'relay.yaml': RELAY,
    'a.png': PHOTO,
  });
  const { exitCode, stderr } = await site.cli('run', 'relay.yaml', '--input', 'photo=a.png');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('limits.fileValueBytes')]);
  const { sdk } = await startService(site);
  await expect(sdk.upload(PHOTO)).rejects.toMatchObject({ status: 413 });
});

test('a job and a graph take a file, and text takes none', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'a.png': PHOTO,
    'job.yaml': `params: [{name: photo, type: file}]
outputs: [{name: sum, type: string, from: a.sum}]
steps: [{name: a, id: a, run: 'echo sum=$(sha256sum < "$PARAMS_PHOTO") $(basename "$PARAMS_PHOTO") > "$DEPLITE_OUTPUT"'}]`,
    'graph.yaml': `inputs: [{name: photo, type: file}]
outputs: {photo: "\${{ inputs.photo }}"}
steps: [{id: a, type: shell, shell: {command: "true"}}]`,
  });
  const outputOf = async (file) => JSON.parse((await site.cli('run', file, '--input', 'photo=a.png')).stdout);
  expect(await outputOf('job.yaml')).toEqual({ sum: `${sha256Of(PHOTO)} - a.png` });
  const { photo } = await outputOf('graph.yaml');
  expect(photo.sha256).toBe(sha256Of(PHOTO));

  const { ok, sdk } = await startService(site);
  const errorOf = async (step) =>
    (await ok('runs?wait=60', { inputs: { photo }, source: `steps: {a: ${step}}` })).error;
  for (const text of ['is ${[args.photo]}', '${json.encode(args.photo)}', '${text.from(args)}'])
    expect((await errorOf(`{return: "${text}"}`)).message).toContain('the file a.png is bytes');
  expect(await errorOf('{call: sys.log, args: {message: "${args}"}}')).toBeNull();
  for (const name of ['constructor', 'a.constructor', 'doc'])
    expect((await sdk.upload('x', { name })).type).toBe('application/octet-stream');
  await expect(sdk.upload(Readable.from(['x']))).rejects.toThrow('openAsBlob');
});

test("a graph's condition fails on output that is not text", async ({ open, expect }) => {
  const site = await open('embedded');
  const { submit, finished } = await startService(site);
  for (const condition of [
    "'se' in a.output",
    "a.output contains 'se'",
    'len(a.output) == 4',
    "'se' in '${a.output}'",
  ]) {
    site.write({
      'graph.yaml': `steps:
  - {id: a, type: shell, shell: {command: "printf 'K\\\\344se'"}}
  - {id: b, type: conditional, depends_on: [a], conditional: {branches: [{condition: "${condition}", goto: c}]}}
  - {id: c, type: output, output: {template: found}}`,
    });
    expect(await finished((await submit('graph.yaml')).id), condition).toMatchObject({
      status: 'failed',
      error: { message: expect.stringContaining('iconv') },
    });
  }
});

test("a stream that breaks in the user's action fails its step, and not the worker", async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'actions/own.mjs': `import fs from 'node:fs'; import zlib from 'node:zlib';
      export const missing = (_, { files }) => files.create(fs.createReadStream('nothing.bin'));
      export const composed = ({ file }, { files }) => files.create(files.stream(file).compose(zlib.createGzip()));
      export const piped = ({ file }, { files }) => files.create(files.stream(file).pipe(zlib.createGzip()));
      export async function late({ file }, { files }) {
        const stream = files.stream(file).compose(zlib.createGzip());
        await new Promise((resolve) => setTimeout(resolve, 300));
        return files.create(stream);
      }
      export const handled = ({ file }, { files }) => files.stream(file).toArray().catch(() => 'none');`,
  });
  const { ok, sdk } = await startService(site);
  const file = { ...(await sdk.upload('x')), $file: randomUUID() };
  const codes = [];
  for (const name of ['composed', 'missing', 'piped', 'late', 'handled']) {
    const source = `steps: {a: {call: own.${name}, args: "\${args}"}}`;
    codes.push((await ok('runs?wait=60', { source, inputs: { file } })).error?.code);
  }
  expect(codes).toEqual(['not_found', 'ENOENT', 'not_found', 'not_found', undefined]);
});

test('a write keeps the mode of the file that it replaces, and clears away a draft that a kill has left', async ({
  open,
  expect,
}) => {
  const { dir } = (await open('embedded')).write({ 'out/a.txt': 'old' });
  const file = path.join(dir, 'out/a.txt');
  const stalled = new PassThrough();
  const first = saveWhole(file, stalled, { overwrite: true }).catch(({ code }) => code);
  await until(() => stalled.listenerCount('readable') > 0);
  expect(fs.readdirSync(path.dirname(file))).toHaveLength(2);
  await saveWhole(file, [Buffer.from('new')], { overwrite: true, mode: 0o666 });
  expect([fs.readdirSync(path.dirname(file)), fs.readFileSync(file, 'utf8'), fs.statSync(file).mode & 0o777]).toEqual([
    ['a.txt'],
    'new',
    0o666,
  ]);
  stalled.end('late');
  expect([await first, fs.readFileSync(file, 'utf8')]).toEqual(['ENOENT', 'new']);
});

test.runIf(servers)('a file is stored once, and pruned when nothing has it any more', async ({ open, own, expect }) => {
  const [site, mirror] = [await open('postgres'), await own(startMirror())];
  const { ok, sdk } = await startService(site);
  const run = (name, steps, inputs, wait = 60) =>
    ok(`runs?wait=${wait}`, { id: name, inputs, source: `name: ${name}\nsteps: {${steps}}` });
  const fetched = (mib) => `get: {call: http.get, args: {url: "${mirror.url}/zeros?mib=${mib}"}, result: got}`;
  const sizes = async () =>
    (
      await site.sql('select sum(length(bytes))::int >> 20 as mib from stepwell.blob_chunks group by blob order by 1')
    ).map(({ mib }) => mib);
  const prune = async (more) => (await ok('prune', { olderThan: '0', ...more })).counts.files;

  await run('one', fetched(1));
  await run('again', fetched(1));
  await run('kept', `${fetched(2)}, keep: {call: store.set, args: {key: k, value: "\${got.body}"}}`);
  const { output: file } = await run('maker', `${fetched(3)}, end: {return: "\${got.body}"}`);
  await run('waiter', 'wait: {call: signal.wait, args: {name: go}}', { file }, 0);
  await sdk.upload('for a run that is yet to start');
  expect(await sizes()).toEqual([0, 1, 2, 3]);

  expect(await prune({ workflow: 'one', confirm: true })).toBe(0);
  expect([await prune(), await prune({ confirm: true }), await sizes()]).toEqual([1, 1, [0, 2, 3]]);
  await sdk.signal('waiter', 'go');
  await sdk.result('waiter');
  await run('forget', 'forget: {call: store.delete, args: {key: k}}');
  expect([await prune({ confirm: true }), await sizes()]).toEqual([2, [0]]);
});

test.runIf(servers && process.platform === 'linux')(
  'a large file adds little to a worker',
  async ({ open, own, expect }) => {
    const [site, mirror] = [await open('postgres'), await own(startMirror())];
    const { ok, child } = await startService(site);
    const peak = () => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
    const source = `steps:
    get: {call: http.get, args: {url: "${mirror.url}/zeros?mib=\${args.mib}"}, timeout: 5m, result: got}
    put: {call: http.put, args: {url: "${mirror.url}/digest", body: "\${got.body}"}, timeout: 5m, result: put}
    end: {return: "\${[got.body.size / 2 ** 20, got.body.sha256 == put.body]}"}`;
    const move = async (mib) => (await ok('runs?wait=300', { source, inputs: { mib } })).output;
    const mib = Number(process.env.MIB ?? 256);
    await move(1);
    const before = peak();
    expect(await move(mib)).toEqual([mib, true]);
    if (process.env.MIB) console.log(`${mib} MiB added ${Math.round(peak() - before)} MiB`);
    expect(peak() - before).toBeLessThan(150);
  },
);

test('a test names files by their paths', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'relay.yaml': RELAY,
    'a.png': PHOTO,
    'relay.test.yaml': `
workflow: ./relay.yaml
tests:
  - name: relays
    inputs: {photo: {$file: a.png}, to: "http://127.0.0.1:1"}
    mocks: [{step: send, args: {body: {$file: a.png}}, body: {$file: a.png}}]
    expect: {output: {given: {$file: a.png}, back: {$contains: {sha256: "${sha256Of(PHOTO)}"}}}}`,
    'lost.test.yaml': 'workflow: ./relay.yaml\ntests: [{name: lost, inputs: {photo: {$file: b.png}}}]',
  });
  expect(await site.cli('test', 'relay.test.yaml')).toMatchObject({ exitCode: 0 });
  const { stdout, stderr } = await site.cli('test', 'lost.test.yaml');
  expect(stdout + stderr).toContain('b.png cannot be read');
});
