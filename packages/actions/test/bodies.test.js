// What requests send and what responses become.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { DEFAULT_LIMITS, toPlain } from '@stepwell/expressions';
import { afterAll, expect, test } from 'vitest';
import { toFile } from '../src/index.ts';
import { FILES, failure, workbench } from './support.js';

const { workspace, write, callBare } = workbench();
const requests = [];
let answer;
const server = http.createServer(async (request, response) => {
  requests.push({ url: request.url, headers: request.headers, body: await buffer(request) });
  const [body = '', headers, status = 200] = answer.shift() ?? [];
  response.writeHead(status, headers).end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());
const url = `http://127.0.0.1:${server.address().port}/dir/caf%C3%A9.bin?x=1`;

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const PNG = bytes([0x89], 'PNG\r\n', [0, 0xff]);
const fileWith = (content, name, type) => toPlain(toFile(FILES.add(Buffer.from(content)), { name, type }));
const contentOf = async (file) => (await FILES.readAll([file]))[0];
const typed = (type) => (type ? { 'content-type': type } : {});

function get(body, headers, args = {}, more = {}, status = 200) {
  answer = [[body, headers, status]];
  return callBare('http.get', { url, ...args }, more);
}

async function post(args, ...answers) {
  answer = answers;
  await callBare('http.post', { url, ...args });
  return requests.at(-1);
}

test.each([
  ['text/plain; charset=windows-1252', bytes([0x93], 'tea', [0x94, 0x20, 0x80], '5'), '“tea” €5'],
  ['text/html', bytes('<meta charset=iso-8859-1>K', [0xe4], 'se'), '<meta charset=iso-8859-1>Käse'],
  ['application/xml', bytes('<?xml encoding="latin1"?>', [0xe4]), '<?xml encoding="latin1"?>ä'],
  ['application/rss+xml', '<?xml version="1.0"?><meta charset=latin1>ä', '<?xml version="1.0"?><meta charset=latin1>ä'],
  ['application/json', '"<meta charset=latin1>ä"', '"<meta charset=latin1>ä"'],
  ['text/csv', Buffer.from('\ufeffKäse', 'utf16le'), 'Käse'],
  ['text/plain; charset=cp932', bytes([0x93, 0x8c]), '東'],
  ['text/plain; charset=nonsense', 'Käse', 'Käse'],
  [undefined, 'Käse', 'Käse'],
])('a response of the type %s is read as text', async (type, body, text) => {
  expect((await get(body, typed(type))).body).toBe(text);
});

test.each([
  ['image/png', PNG],
  ['application/octet-stream', bytes('only letters')],
  ['application/pdf', bytes()],
  ['text/plain', bytes('K', [0xe4], 'se')],
  [undefined, bytes([0xff, 0xfe], 'ab')],
])('a response of the type %s is a file', async (type, content) => {
  const { body } = await get(content, typed(type));
  expect(body).toMatchObject({ name: 'café.bin', type: type ?? 'application/octet-stream', size: content.length });
  expect(await contentOf(body)).toEqual(content);
});

test('"as" and "charset" overrule the type', async () => {
  const latin = bytes('K', [0xe4], 'se');
  expect((await get(latin, typed('application/octet-stream'), { charset: 'latin1' })).body).toBe('Käse');
  expect((await get('{}', typed('application/octet-stream'), { as: 'text' })).body).toBe('{}');
  expect((await get('\ufeffa,b', typed('text/csv'), { as: 'file' })).body.size).toBe(6);
  expect(await failure(get(latin, {}, { as: 'text' }))).toMatchObject({ code: 'invalid_text' });
  const before = requests.length;
  expect(await failure(get('', {}, { charset: 'klingon' }))).toMatchObject({ code: 'invalid_arguments' });
  expect(requests).toHaveLength(before);
});

test("a file's name is never a path", async () => {
  const named = async (header) => (await get(PNG, { 'content-disposition': header })).body.name;
  expect(await named('attachment; filename="../../x.mjs"')).toBe('x.mjs');
  expect(await named("attachment; filename*=UTF-8''%E6%9D%B1%0A.png")).toBe('東_.png');
});

test('a file whose response names it badly is named by its path', async () => {
  expect((await get(PNG, { 'content-disposition': 'attachment; filename=a b.png' })).body.name).toBe('café.bin');
});

test.each([
  ['x-gzip', zlib.gzipSync],
  ['deflate', zlib.deflateSync],
  ['deflate', zlib.deflateRawSync],
  ['gzip, br', (text) => zlib.brotliCompressSync(zlib.gzipSync(text))],
])('%s is unpacked', async (coding, pack) => {
  expect((await get(pack('Käse'), { 'content-encoding': coding })).body).toBe('Käse');
  const cut = get(pack('Käse'.repeat(99)).subarray(0, 9), { 'content-encoding': coding });
  expect(await failure(cut)).toMatchObject({ code: 'invalid_response' });
});

test('a status is not hidden by a body that cannot be read', async () => {
  for (const raiseForStatus of [true, false]) {
    const busy = get(
      'not packed',
      { 'content-encoding': 'gzip', ...typed('text/plain; charset=odd') },
      { raiseForStatus },
      {},
      503,
    );
    expect(await failure(busy)).toMatchObject({ code: 'http', status: 503 });
  }
});

test('a file over the limit is refused, whether its size is announced or not', async () => {
  const limits = { ...DEFAULT_LIMITS, fileValueBytes: 7 };
  for (const [body, headers] of [
    [PNG, { 'content-length': 8 }],
    [zlib.gzipSync(Buffer.alloc(9999)), { 'content-encoding': 'gzip' }],
  ])
    await expect(get(body, { ...typed('image/png'), ...headers }, {}, { limits })).rejects.toThrow(
      'limits.fileValueBytes',
    );
});

test('a Location in raw UTF-8 is followed', async () => {
  const location = Buffer.from('/Käse/東?q=ü').toString('latin1');
  expect((await post({}, ['', { location }, 302])).url).toBe('/K%C3%A4se/%E6%9D%B1?q=%C3%BC');
});

test('a file is sent byte for byte, also after a redirect', async () => {
  const sent = await post({ body: fileWith(PNG, 'a.png') }, ['', { location: '/again' }, 307]);
  expect(sent).toMatchObject({
    url: '/again',
    body: PNG,
    headers: { 'content-type': 'image/png', 'content-length': '8' },
  });
});

test('multipart carries files, text and JSON', async () => {
  const multipart = { photo: [fileWith(PNG, 'Kä"se.png')], note: 'a\nb', n: 2, none: null, meta: { a: 1 } };
  const { body, headers } = await post({ multipart });
  const form = await new Response(body, { headers }).formData();
  expect([...form.keys()]).toEqual(['photo', 'note', 'n', 'meta']);
  const photo = form.get('photo');
  expect([photo.name, photo.type, Buffer.from(await photo.arrayBuffer())]).toEqual(['Kä"se.png', 'image/png', PNG]);
  expect([form.get('note'), form.get('n'), form.get('meta')]).toEqual(['a\nb', '2', '{"a":1}']);
});

test('a body is written as its Content-Type says', async () => {
  const sent = async (type, body) => (await post({ headers: { 'Content-Type': type }, body })).body;
  expect(String(await sent('application/x-www-form-urlencoded', { a: 'b c', n: [1, 2] }))).toBe('a=b+c&n=1&n=2');
  expect(String(await sent('multipart/form-data', { a: 'b' }))).toContain('name="a"\r\n\r\nb\r\n');
  expect(await sent('text/plain; charset=windows-1252', '€ä')).toEqual(bytes([0x80, 0xe4]));
  expect(String(await sent('application/x-www-form-urlencoded; charset=shift_jis', { a: '東 1' }))).toBe('a=%93%8C+1');
  expect(await sent('text/plain; charset=utf-16', 'ä')).toEqual(bytes([0xff, 0xfe, 0xe4, 0]));
});

test.each([
  [{ body: { image: fileWith(PNG, 'a.png') } }, 'JSON cannot hold the bytes'],
  [{ body: 'half \ud83d' }, 'lone surrogate'],
  ...Object.entries({ latin1: '€', 'us-ascii': 'ä', ibm850: 'ä', shift_jis: '¥' }).map(([charset, body]) => [
    { body, headers: { 'content-type': `text/plain; charset=${charset}` } },
    'cannot be written',
  ]),
  [{ body: { a: { b: 1 } }, headers: { 'content-type': 'application/x-www-form-urlencoded' } }, 'cannot be a map'],
  [{ body: { ...fileWith(PNG, 'a.png'), size: 3 } }, 'is stored under that handle'],
])('what cannot be sent unchanged is refused before the request: %#', async (args, message) => {
  const before = requests.length;
  expect((await failure(post(args))).message).toContain(message);
  expect(requests).toHaveLength(before);
});

test('files go to the disk and come back', async () => {
  const file = fileWith(PNG, 'a.png');
  const at = path.join(workspace, 'out/deep/a.png');
  for (const overwrite of [true, false])
    expect(await callBare('file.write', { path: 'out/deep/a.png', content: file, overwrite })).toEqual({
      path: at,
      size: 8,
      sha256: file.sha256,
    });
  expect(await callBare('file.read', { path: at })).toEqual(file);
  expect(await failure(callBare('file.write', { path: at, content: 'other', overwrite: false }))).toMatchObject({
    code: 'conflict',
  });
  expect(await failure(callBare('file.write', { path: 'out/../x', content: '' }))).toMatchObject({
    code: 'invalid_arguments',
  });
  expect(await failure(callBare('file.read', { path: 'out' }))).toMatchObject({ code: 'bad_file' });
  expect([fs.readdirSync(path.dirname(at)), fs.readFileSync(at)]).toEqual([['a.png'], PNG]);

  await callBare('file.write', { path: 'east.csv', content: '東', charset: 'shift_jis' });
  const east = await callBare('file.read', { path: 'east.csv' });
  expect(await callBare('file.text', { file: east, charset: 'shift_jis' })).toBe('東');
  expect(await failure(callBare('file.text', { file: east }))).toMatchObject({ code: 'invalid_text' });
});

test('a link that cannot be followed is not written over', async () => {
  const link = path.join(workspace, 'loop');
  fs.symlinkSync('loop', link);
  expect(await failure(callBare('file.write', { path: 'loop', content: 'a' }))).toMatchObject({ code: 'bad_file' });
  expect(fs.readlinkSync(link)).toBe('loop');
});

test('an attachment keeps its bytes, line ends included', async () => {
  const attachments = [fileWith(PNG, 'a.png'), fileWith('a\nb\r\n', 'Käse.txt')];
  const { rendered } = await callBare('email.send', {
    to: 'a@example.com',
    subject: 's',
    text: 't',
    attachments,
    dryRun: true,
  });
  for (const part of [PNG.toString('base64'), btoa('a\nb\r\n'), 'filename=a.png', 'K%C3%A4se.txt'])
    expect(rendered).toContain(part);
});

test("the user's actions read and make files", async () => {
  write(
    'actions/own.mjs',
    `export async function twice({ file }, { files }) {
       async function* both() { yield* files.stream(file); yield await files.bytes(file); }
       return { made: await files.create(both(), { name: 'two.png' }), bare: Buffer.from([255]), text: await files.text(await files.create('ä')) };
     }
     export const blob = () => new Blob(['a']);`,
  );
  const { made, bare, text } = await callBare('own.twice', { file: fileWith(PNG, 'a.png') });
  expect([made.type, await contentOf(made), await contentOf(bare), text]).toEqual([
    'image/png',
    bytes(PNG, PNG),
    bytes([255]),
    'ä',
  ]);
  expect((await failure(callBare('own.blob', {}))).message).toContain('files.create');
});

test('what a command prints is never passed on with replacement characters', async () => {
  const shell = (command, more) => callBare('run', { command, ...more });
  expect(await contentOf((await shell("printf 'K\\344se'", { keepsStdout: true })).stdout)).toEqual(
    bytes('K', [0xe4], 'se'),
  );
  expect(await failure(shell(`printf '{"a":"K\\344se"}'`, { keepsOutput: true }))).toMatchObject({
    code: 'invalid_text',
  });
  expect((await shell(`printf 'K\\344se\\n{"a":"ä"}'`, { keepsOutput: true })).output).toEqual({ a: 'ä' });
  expect((await failure(shell('true', { env: { BIG: 'x'.repeat(3_000_000) } }))).message).toContain('the variable BIG');
});
