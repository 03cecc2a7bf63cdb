// Arbitrary bytes, text and numbers go from an input through HTTP, SQL, the store, a child, a kill and an export.
import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { parseExact, stringifyExact } from 'stepwell/sdk';
import { servers, test } from '../support/fixtures.js';
import { startMirror } from '../support/mirror.js';
import { startService } from '../support/service.js';
import { until } from '../support/until.js';

const sample = fc.record({
  bytes: fc.oneof(fc.uint8Array({ maxLength: 3000, size: 'max' }), fc.constant(Buffer.from('\ufeffonly text\r\n'))),
  // Postgres has no NUL in text, and a byte-order mark at the start of a response is no part of its text.
  text: fc.string({ unit: 'binary' }).map((text) => `.${text.replaceAll('\0', '')}`),
  anyText: fc.string({
    unit: fc.oneof(fc.constantFrom('\0', '\ud800', '\ufeff', '***', '${a}', '\\'), fc.string({ unit: 'binary' })),
  }),
  // Each is written as Postgres and JavaScript would write it.
  number: fc.oneof(
    fc.bigInt().map(String),
    fc.integer().map(String),
    fc.stringMatching(/^-?[1-9]\d{0,19}\.\d{0,30}[1-9]$/),
  ),
});

const FILES = {
  'workflows/back.yaml': 'steps: {end: {return: "${args}"}}',
  'workflows/trip.yaml': `
secrets: [DB]
args: {bytes: {type: file}, text: {type: string}, anyText: {type: string}, number: {type: number}, to: {type: string}}
steps:
  bytes: {call: http.post, args: {url: "\${args.to}", body: "\${args.bytes}"}, result: bytes}
  text: {call: http.post, args: {url: "\${args.to}", body: "\${args.text}"}, result: text}
  json: {call: http.post, args: {url: "\${args.to}", body: ["\${args.anyText}", "\${args.number}"]}, result: json}
  insert:
    call: sql.query
    args:
      url: \${secrets.DB}
      sql: insert into trips values ($1, $2, $3, $4, $5::jsonb) on conflict do nothing
      params: ["\${run.id}", "\${bytes.body}", "\${text.body}", "\${json.decode(json.body)[1]}", ["\${json.decode(json.body)[1]}"]]
  read: {call: sql.query, args: {url: "\${secrets.DB}", sql: select * from trips where id = $1, params: ["\${run.id}"]}, result: read}
  copy:
    call: sql.query
    args: {url: "\${secrets.DB}", sql: "select * from json_populate_recordset(null::trips, $1)", params: ["\${read.rows}"]}
    result: copy
  keep: {call: store.set, args: {key: "\${run.id}", value: {row: "\${copy.rows[0]}", anyText: "\${json.decode(json.body)[0]}"}}}
  take: {call: store.get, args: {key: "\${run.id}"}, result: kept}
  wait: {call: signal.wait, args: {name: go}}
  child: {call: workflow.run, args: {name: back, inputs: "\${kept}"}, result: back}
  end: {return: "\${back}"}`,
};

test.runIf(servers)('data arrives unchanged', async ({ open, own, expect }) => {
  const samples = fc.sample(sample, { seed: Number(process.env.SEED ?? 17), numRuns: Number(process.env.RUNS ?? 60) });
  const [from, to, mirror] = [await open('redis'), await open('embedded'), await own(startMirror())];
  await from.sql('create table trips (id text primary key, bytes bytea, text text, number numeric, inside jsonb)');
  for (const site of [from, to]) site.write(FILES).env.DB = from.databaseUrl;

  let service = await startService(from);
  await until(async () => (await service.ok('workflows')).data.length === 2);
  const starts = [];
  for (const [at, { bytes, number, ...texts }] of samples.entries()) {
    const inputs = {
      ...texts,
      bytes: await service.sdk.upload(bytes),
      number: parseExact(number),
      to: `${mirror.url}/echo`,
    };
    starts.push({ id: `trip-${at}`, inputs });
  }
  await service.sdk.startMany('trip', starts);
  await until(() => mirror.requests.length > samples.length);
  await service.crash();
  service = await startService(from);
  const isWaiting = async () => (await service.ok('runs?status=waiting&limit=1000')).data.length === samples.length;
  await until(isWaiting, 'every run waits for its signal');
  await service.crash();
  expect(await from.cli('export', `${to.dir}/all.ndjson`)).toMatchObject({ exitCode: 0 });
  expect(await to.cli('import', 'all.ndjson')).toMatchObject({ exitCode: 0 });

  const { sdk } = await startService(to);
  for (const [at, { bytes, text, anyText, number }] of samples.entries()) {
    await sdk.signal(`trip-${at}`, 'go');
    const { row, ...rest } = await sdk.result(`trip-${at}`);
    expect([row.text, rest.anyText, stringifyExact([row.number, row.inside])]).toEqual([
      text,
      anyText,
      `[${number},[${number}]]`,
    ]);
    expect(await buffer(await sdk.download(row.bytes))).toEqual(Buffer.from(bytes));
    expect(row.bytes.sha256).toBe(createHash('sha256').update(bytes).digest('hex'));
  }
});
