// A CSV file goes through a batched step into Postgres, with a row in the ledger for each of its rows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stepwell } from './contenders.js';
import { peakMebibytes, printRatio, printSamples, turnAbout } from './figures.js';
import { fanOut } from './work.js';

const LOAD = `
secrets: [DB]
args: {file: {type: string}}
steps:
  read: {call: rows.read, args: {from: "\${args.file}"}, result: customers}
  each:
    parallel:
      in: \${customers}
      as: row
      key: \${row.id}
      tolerate: 1%
      steps:
        save:
          batch: {of: "\${row}", as: rows, size: 500, within: 1s}
          call: sql.query
          args:
            url: \${secrets.DB}
            sql: insert into customers select * from json_populate_recordset(null::customers, $1) on conflict do nothing
            params: ["\${rows}"]
  done: {return: "\${customers.length}"}`;

function writeCustomers(file, count) {
  fs.writeFileSync(file, 'id,name,email,zip\n');
  const line = (id) => `${id},Customer ${id},c${id}@example.com,${String(id % 100_000).padStart(5, '0')}\n`;
  for (let from = 0; from < count; from += 10_000)
    fs.appendFileSync(
      file,
      Array.from({ length: Math.min(10_000, count - from) }, (_, at) => line(from + at)).join(''),
    );
}

/** Gives the seconds that the job takes, from its start to its result. */
async function load({ site, sdk, ok }, count) {
  const file = `${count}.csv`;
  writeCustomers(path.join(site.dir, file), count);
  await site.sql(
    'drop table if exists customers; create table customers (id bigint primary key, name text, email text, zip text)',
  );
  const start = performance.now();
  const { id } = await sdk.start('load', { file });
  assert.equal(await sdk.result(id), count);
  const seconds = (performance.now() - start) / 1000;
  assert.equal(Number((await site.sql('select count(*) from customers'))[0].count), count);
  assert.deepEqual((await ok(`runs/${id}/totals`)).fanOuts[0].states, { completed: count });
  return seconds;
}

const withLoader = (servers, work) => async () => {
  const contender = await stepwell('redis', { 'workflows/load.yaml': LOAD })(servers);
  try {
    await fanOut(contender, 5000);
    await load(contender, 20_000);
    return await work(contender);
  } finally {
    await contender.close();
  }
};

const loading = (servers, count) =>
  withLoader(servers, async (one) => ({ seconds: await load(one, count), peak: peakMebibytes(one.pid) }));

export async function loadRows(servers) {
  const { unbatched, million } = await turnAbout({
    unbatched: withLoader(servers, (contender) => fanOut(contender, 100_000)),
    million: loading(servers, 1_000_000),
  });
  const [seconds, peaks] = ['seconds', 'peak'].map((figure) => million.map((sample) => sample[figure]));
  const rates = seconds.map((one) => 1_000_000 / one);
  printSamples('1,000,000 CSV rows into Postgres, in batches of 500', {
    'Rows a second': rates,
    'An unbatched fan-out, a second': unbatched,
    Seconds: seconds,
    'Peak memory, MiB': peaks,
  });
  printRatio('Batched to unbatched', rates, unbatched, { least: 4 });

  const ten = await loading(servers, 10_000_000)();
  printSamples('The same with 10,000,000, once', { Seconds: [ten.seconds], 'Peak memory, MiB': [ten.peak] });
  printRatio('Its time to that of 1,000,000', [ten.seconds], seconds, { most: 12 });
  printRatio('Its memory to that of 1,000,000', [ten.peak], peaks, { most: 1.3 });
}
