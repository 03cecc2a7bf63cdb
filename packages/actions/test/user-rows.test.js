import { encode, rowsOf } from '@stepwell/expressions';
import { expect, test } from 'vitest';
import { readRows } from '../src/rows/store.ts';
import { FILES, workbench } from './support.js';

const { write, call } = workbench();
write(
  'actions/own.mjs',
  `import { Readable } from 'node:stream';
  export async function* exact() { yield { id: 2n ** 64n }; yield null; yield { data: Buffer.from([0, 255]) }; yield 'my password'; }
  export function* count({ to }) { for (let n = 1; n <= to; n += 1) yield { n: 2n ** 53n + BigInt(n) }; }
  export async function* odd({ of }, { rows }) { for await (const { n } of rows(of)) if (BigInt(n) % 2n) yield n; }
  export const objects = () => Readable.from([{ a: 1 }, { a: 2 }]);
  export const bytes = () => Readable.from([Buffer.from('a')]);
  export const text = () => Readable.from(['a'], { objectMode: false }).setEncoding('utf8');
  export const web = () => new Response('a').body.pipeThrough(new TextDecoderStream());
  export async function* busy() { yield 1; throw Object.assign(new Error('busy'), { code: 'crm', status: 429, retryAfterMs: 5 }); }
  export async function* endless({ bad }, { log }) {
    try { for (let n = 1; ; n += 1) { log(n); yield n === bad ? NaN : n; } } finally { log('closed'); }
  }
  export async function* deaf({ file }, { files }) { yield 1; await new Promise((done) => files.stream(file).on('end', done).resume()); }`,
);

async function rowsIn({ value }) {
  const rows = [];
  for await (const row of readRows(rowsOf(value), { files: FILES, signal: new AbortController().signal }))
    rows.push(row);
  return rows;
}

test('each value that a generator yields is a row, converted and masked as a result is', async () => {
  const [id, none, { size }, masked] = await rowsIn(await call('own.exact', {}, {}, { secret: 'my password' }));
  expect([encode([id, none, masked]), size]).toEqual(['[{"id":18446744073709551616},null,"***"]', 1]);
  const file = Object.fromEntries((await rowsIn(await call('own.exact', {})))[2].get('data'));
  expect(await FILES.readAll([file])).toEqual([Buffer.from([0, 255])]);
  expect(encode(await rowsIn(await call('own.objects', {})))).toBe('[{"a":1},{"a":2}]');
});

test('an action reads rows, or a list, with every digit', async () => {
  const { result: of } = await call('own.count', { to: 5000 });
  const odd = await rowsIn(await call('own.odd', { of }));
  expect([odd.length, encode(odd.at(-1))]).toEqual([2500, '9007199254745991']);
  expect(await rowsIn(await call('own.odd', { of: [{ n: 1 }, { n: 2 }] }))).toEqual([1]);
  expect((await call('own.odd', { of: 'text' })).error).toMatchObject({ code: 'invalid_arguments', isPermanent: true });
});

test.each(['bytes', 'text', 'web'])('a stream of %s does not become rows', async (name) => {
  const { error } = await call(`own.${name}`, {});
  expect(error).toMatchObject({ code: 'invalid_result', message: expect.stringContaining('files.create') });
});

test("a generator's error, or that of a stream which it does not listen to, fails the attempt", async () => {
  expect((await call('own.busy', {})).error).toMatchObject({ code: 'crm', status: 429, retryAfterMs: 5 });
  const [, , row] = await rowsIn(await call('own.exact', {}));
  const file = { ...Object.fromEntries(row.get('data')), size: 3 };
  expect((await call('own.deaf', { file })).error.code).toBe('not_found');
});

test('a refused row and a cancel both end the generator', async () => {
  const { error, logs } = await call('own.endless', { bad: 2 });
  expect(error.message).toBe('the result cannot be kept: in row 2, NaN is not a finite number');
  expect(logs).toEqual(['info: 1', 'info: 2', 'info: closed']);

  const [controller, lines] = [new AbortController(), []];
  const log = (line) => lines.push(line) === 3 && controller.abort();
  await call('own.endless', {}, {}, { signal: controller.signal, log });
  expect(lines).toEqual(['1', '2', '3', 'closed']);
});
