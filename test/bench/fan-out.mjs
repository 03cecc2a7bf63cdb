// Is the cost of a step flat? Times a fan-out whose items each push to a shared list, at two sizes, and counts the
// bytes that Postgres writes to its log for it. Usage: npm run bench:fan-out -- [redis] [postgres] [embedded]
import assert from 'node:assert/strict';
import os from 'node:os';
import path from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { findSource, startPostgres, startRedis } from '../support/servers.js';
import { Site } from '../support/site.js';

const SIZES = [10_000, 100_000];
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const LOG_POSITION = "select (pg_current_wal_insert_lsn() - '0/0')::float8 as bytes";

const FILES = {
  'actions/bench.mjs': 'export const echo = ({ n }) => n;',
  'w.yaml': `
args: {count: {type: number}}
steps:
  init: {assign: {results: []}}
  each:
    parallel:
      in: \${array.range(args.count)}
      as: n
      shared: [results]
      concurrencyLimit: 100
      steps:
        work: {call: bench.echo, args: {n: "\${n}"}, result: value}
        keep: {assign: {_: "\${array.push(results, value)}"}}
  done: {return: "\${list.sort(results) == array.range(args.count)}"}`,
};

async function logPosition(site) {
  if (site.mode !== 'embedded') return (await site.sql(LOG_POSITION))[0].bytes;
  const database = await PGlite.create(path.join(site.dir, '.stepwell/postgres'));
  const { rows } = await database.query(LOG_POSITION);
  await database.close();
  return rows[0].bytes;
}

/** Each measurement has new servers, and follows a small run that warms them. */
async function measure(mode, count) {
  const source = await findSource();
  const servers = mode === 'embedded' ? [] : await Promise.all([startPostgres(source), startRedis(source)]);
  const site = (await Site.create(mode, { postgresUrl: servers[0]?.url, redisUrl: servers[1]?.url })).write(FILES);
  try {
    if (mode !== 'embedded') await site.serve();
    await site.json('run', 'w.yaml', '--input', 'count=2000');
    const before = await logPosition(site);
    const run = await site.json('run', 'w.yaml', '--input', `count=${count}`, '--json');
    assert.equal(run.output, true);
    const seconds = (Date.parse(run.finishedAt) - Date.parse(run.startedAt)) / 1000;
    return { seconds, megabytes: ((await logPosition(site)) - before) / 1e6 };
  } finally {
    await site.close();
    await Promise.all(servers.map((server) => server.stop()));
  }
}

console.log(
  `${os.availableParallelism()} ${os.arch()} cores, Node ${process.version}; medians of ${ROUNDS} (least-most)`,
);
for (const mode of process.argv.length > 2 ? process.argv.slice(2) : ['redis']) {
  const samples = SIZES.map(() => []);
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [index, count] of SIZES.entries()) samples[index].push(await measure(mode, count));
  }
  for (const unit of ['seconds', 'megabytes']) {
    const sorted = samples.map((list) => list.map((sample) => sample[unit]).sort((a, b) => a - b));
    const medians = sorted.map((list) => list[list.length >> 1]);
    const cells = sorted.map(
      (list, index) =>
        `${SIZES[index]} items ${medians[index].toFixed(1)} (${list[0].toFixed(1)}-${list.at(-1).toFixed(1)})`,
    );
    console.log(`${mode} ${unit}: ${cells.join(', ')}, ratio ${(medians[1] / medians[0]).toFixed(1)}`);
  }
}
