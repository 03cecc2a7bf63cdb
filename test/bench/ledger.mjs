// Does reading the ledger cost the same however much it holds? Fills two databases through real runs, and times the
// same requests against each, turn about. Then times the overview of a million runs.
// Usage: npm run bench:ledger [-- items overview outage]
import assert from 'node:assert/strict';
import os from 'node:os';
import { findSource, startPostgres } from '../support/servers.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { measureOverview } from './overview.js';

const SIZES = [10_000, 1_000_000];
const ROUNDS = 200;
const MOST_RATIO = 3;

// One item in a hundred dies at its second stage. The steps have no effect, so that a million take minutes.
const source = `
args: {count: {type: integer}}
steps:
  each:
    parallel:
      in: \${array.range(args.count)}
      as: n
      onError: ignore
      steps:
        fetch: {stage: fetch, assign: {page: "\${n}"}}
        parse: {stage: parse, switch: [{condition: "\${n % 100 == 7}", raise: unreadable}]}`;

const READS = {
  'a page of 100 items, from the middle': (count) => `runs/r/items?cursor=${count / 2}`,
  'a page of 100 dead items': () => 'runs/r/items?state=dead',
  "a run's totals and handoffs": () => 'runs/r/totals',
  'a key across runs': (count) => `items?key=${count / 2}`,
};

async function measureItems(postgresUrl) {
  const sites = [];
  try {
    const services = [];
    for (const count of SIZES) {
      sites.push(await Site.create('postgres', { postgresUrl }));
      const service = await startService(sites.at(-1));
      await service.ok('runs', { id: 'r', source, inputs: { count } });
      await service.sdk.result('r');
      const [{ states, handoffs }] = (await service.ok('runs/r/totals')).fanOuts;
      assert.deepEqual([states.completed, states.dead, handoffs[0].reached], [count * 0.99, count / 100, count]);
      services.push(service);
    }

    console.log(`Medians of ${ROUNDS} requests`);
    for (const [name, pathFor] of Object.entries(READS)) {
      const samples = SIZES.map(() => []);
      for (let round = 0; round < ROUNDS; round += 1) {
        for (const [index, service] of services.entries()) {
          const start = performance.now();
          await service.ok(pathFor(SIZES[index]));
          samples[index].push(performance.now() - start);
        }
      }
      const [few, many] = samples.map((list) => list.sort((a, b) => a - b)[ROUNDS >> 1]);
      console.log(`${name}: ${few.toFixed(2)} ms, ${many.toFixed(2)} ms, ratio ${(many / few).toFixed(2)}`);
      if (many / few > MOST_RATIO) process.exitCode = 1;
    }
  } finally {
    for (const site of sites) await site.close();
  }
}

const PARTS = {
  items: measureItems,
  overview: (postgresUrl) => measureOverview(postgresUrl, { failing: 31, late: 199 }),
  outage: (postgresUrl) => measureOverview(postgresUrl, { failing: 1, late: 1 }),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of chosen) assert(name in PARTS, `"${name}" is none of ${Object.keys(PARTS).join(', ')}`);
console.log(`${os.availableParallelism()} ${os.arch()} cores, Node ${process.version}`);
const postgres = await startPostgres(await findSource());
try {
  for (const name of chosen) await PARTS[name](postgres.url);
} finally {
  await postgres.stop();
}
