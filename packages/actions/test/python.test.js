import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PYTHON_ACTION } from '@stepwell/language';
import { expect, test } from 'vitest';
import { failure, workbench } from './support.js';

const { workspace: folder, callBare } = workbench();
const python = (args, context) => callBare(PYTHON_ACTION, args, context);
fs.mkdirSync(path.join(folder, 'own'));
fs.writeFileSync(path.join(folder, 'own/kref_encode.py'), 'import json\nprint(json.dumps({"name": __name__}))');

test('code reads JSON and prints JSON, in UTF-8 whatever the locale', async () => {
  const code = 'import json, sys\nprint(json.dumps({"é": json.load(sys.stdin)["text"].upper()}, ensure_ascii=False))';
  const env = { LC_ALL: 'C', PYTHONIOENCODING: 'ascii', PYTHONUTF8: '0' };
  expect(await python({ code, stdin: { text: 'ñ😀' }, env })).toEqual({
    stdout: '{"é": "Ñ😀"}\n',
    stderr: '',
    exitCode: 0,
    data: { é: 'Ñ😀' },
  });
});

test.each([
  ['[1, 2]', { result: [1, 2] }],
  ['null', { result: null }],
  ['words', {}],
  ['{"a": 1}\n{"a": 2}', {}],
  ['', {}],
])('the data of %j', async (text, data) => {
  expect((await python({ code: `print(${JSON.stringify(text)})` })).data).toEqual(data);
});

test('code and input may be megabytes, and the input may go unread', async () => {
  const text = 'x'.repeat(2 ** 21);
  expect((await python({ code: `print(len("${text}"))`, stdin: text })).stdout).toBe(`${2 ** 21}\n`);
});

test("code has the step's folder and environment", async () => {
  const code =
    'import os, kref_encode\nprint(__name__, os.environ["A"], os.environ["B"], os.environ["STEPWELL_RUN_ID"])';
  const { stdout } = await python({ code, folder: 'own', workflowEnv: { A: 'a', B: 'a' }, env: { B: 'b' } });
  expect(stdout).toBe('{"name": "kref_encode"}\n__main__ a b run-1\n');
});

test("a failure quotes the traceback's last line, masked", async () => {
  const args = { code: 'print("{}")\nraise ValueError("bad hunter2222")', raiseForStatus: false };
  const { message, fallback } = await failure(python(args, { secret: 'hunter2222' }));
  expect(message).toBe('the command exited with code 1: ValueError: bad ***');
  expect(fallback).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/"<code>", line 2.*bad \*\*\*\n$/s) });
});

test('a line is logged while the code still runs, and a cancel ends it', async () => {
  const controller = new AbortController();
  const context = { signal: controller.signal, log: () => controller.abort() };
  const { message } = await failure(python({ code: 'import time\nprint("up")\ntime.sleep(600)' }, context));
  expect(message).toBe('the command was ended by SIGTERM');
});

test('a script is found by its absolute path or in the folder, ahead of a bundled one', async () => {
  for (const args of [{ script: path.join(folder, 'own/kref_encode.py') }, { script: 'kref_encode.py', folder: 'own' }])
    expect((await python(args)).data).toEqual({ name: '__main__' });
});

test.each([
  [{ script: 'absent.py' }, /there is no script .*absent\.py$/],
  [{ script: 'own' }, /there is no script/],
  [{ code: '', python: 'python-absent' }, /no Python interpreter "python-absent"/],
  [{ code: '', env: { PATH: '/nowhere' } }, /no Python interpreter "python3"/],
])('%j cannot start', async (args, message) => {
  expect(await failure(python(args))).toMatchObject({ code: 'start_failed', message: expect.stringMatching(message) });
});

test('kref_encode.py makes and checks tokens', async () => {
  const codec = async (args) => (await python({ script: 'kref_encode.py', stdin: { args } })).data;
  const kref = 'kref://shop/é/order.mail?r=1';
  const signature = createHmac('sha256', 'key').update(kref).digest().subarray(0, 8);
  const plain = Buffer.from(kref).toString('base64url');
  const signed = Buffer.concat([Buffer.from(`${kref}:`), signature]).toString('base64url');

  expect(await codec({ op: 'encode', kref })).toEqual({ encoded: plain, kref });
  expect(await codec({ op: 'encode', kref, secret: 'key' })).toEqual({ encoded: signed, kref });
  expect(await codec({ op: 'decode', encoded: plain })).toEqual({ kref, verified: false });
  expect(await codec({ op: 'decode', encoded: signed, secret: 'key' })).toEqual({ kref, verified: true });
  expect(await codec({ op: 'decode', encoded: signed, secret: 'other' })).toEqual({ kref, verified: false });
  expect((await failure(codec({ op: 'decode', encoded: '!' }))).message).toContain('is not base64url');
  expect((await failure(codec({ op: 'encode' }))).message).toContain('needs the argument "kref"');
});
