// Finding runs among many, and acting on many.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';
import { median, printRatio, printSamples, turnAbout } from './figures.js';

const SIZES = [10_000, 1_000_000];
const PAGE = 20;
const TIMES = 200;

/**
 * Runs over 100 days, in the same proportions at any size: 20 workflows, ten versions one after another, and 3% failed with
 * one of three codes. The workflow `rare` has 0.5%, and ran only in the first half. A customer has 50 runs.
 */
const FILL = `
  insert into stepwell.runs (key, id, root, depth, workflow, definition, status, error, attributes, is_late, options, inputs, created_at, finished_at)
  select key, 'order-' || lpad(n::text, 7, '0'), key, 0,
    case when n % 101 = 0 and n <= $1::int / 2 then 'rare' else 'flow-' || n % 19 end,
    md5((n * 10 / ($1::int + 1))::text), case when n % 31 = 0 then 'failed' else 'completed' end,
    case when n % 31 = 0 then '{"code":"code' || n % 3 || '","message":"down"}' end::json,
    json_build_object('customer', 'c' || n % ($1::int / 50), 'region', 'r' || n % 2), n % 199 = 0, '{}', '{}', at, at
  from generate_series(1, $1::int) as n,
    lateral (select md5(n::text)::uuid as key, date_trunc('milliseconds', now() - interval '100 days' * (1 - n::float8 / $1::int)) as at) as made`;
const VERSIONS = `insert into stepwell.definitions select md5(n::text), '""', '""', '{}' from generate_series(0, 9) as n`;

const FILTERS = {
  'No filter': {},
  'A workflow': { workflow: 'rare' },
  'A status': { status: 'failed' },
  'A workflow and a status': { workflow: 'flow-1', status: 'failed', limit: 10 },
  'A customer': { where: 'customer=c42' },
  'A region and a customer': { where: ['region=r0', 'customer=c42'] },
  'A region and a status': { where: 'region=r0', status: 'failed' },
  'A customer and a workflow': { where: 'customer=c42', workflow: 'flow-4', limit: 2 },
  'A span of time': { since: '90d', until: '80d' },
  "An error's code": { errorCode: 'code1' },
  'The start of an id': { idPrefix: 'order-00001' },
  'The oldest version': { version: 'cfcd2084' },
  'Late runs': { late: true },
  'A later page': { cursor: 'order-0005000' },
  "A team's token": { isTeam: true },
  // No index reads these in order, so they have no target.
  'The start of the oldest 100,000 ids': { idPrefix: 'order-00', isScan: true },
};

async function openFilled(servers, size) {
  const site = await Site.create('postgres', servers);
  const service = await startService(site, ['ledger']);
  await site.sql(VERSIONS);
  await site.sql(FILL, [size]);
  await site.sql('vacuum analyze');
  const { token } = await service.sdk.call('tokens.create', { name: 'team', role: 'read', workflows: ['ra*'] });
  return { site, sdk: service.sdk, team: new service.sdk.constructor({ url: service.url, token }) };
}

async function pageMs({ sdk, team }, { isTeam, isScan, limit = PAGE, ...filter }) {
  const times = [];
  for (let count = 0; count < (isScan ? 5 : TIMES); count += 1) {
    const start = performance.now();
    const { data } = await (isTeam ? team : sdk).call('runs.list', { ...filter, limit });
    times.push(performance.now() - start);
    assert.equal(data.length, limit);
  }
  return median(times);
}

export async function find(servers) {
  const filled = [];
  try {
    for (const size of SIZES) filled.push(await openFilled(servers, size));
    for (const [name, filter] of Object.entries(FILTERS)) {
      const [few, many] = filled.map((one) => () => pageMs(one, filter));
      const samples = await turnAbout({ 'Of 10,000 runs': few, 'Of 1,000,000': many });
      printSamples(`${name}: a page over HTTP, in ms`, samples);
      printRatio(
        'The larger to the smaller',
        ...Object.values(samples).reverse(),
        filter.isScan ? undefined : { most: 2 },
      );
    }
  } finally {
    for (const { site } of filled) await site.close();
  }
}

const FILES = {
  'actions/shop.mjs': `import fs from 'node:fs';
export const charge = ({ n }) => fs.appendFileSync('charged', n + '\\n');
export function ship() { if (!fs.existsSync('mended')) throw new Error('it is down'); }`,
  'workflows/order.yaml': `steps:
  charge: {call: shop.charge, args: {n: "\${args.n}"}}
  ship: {call: shop.ship, retry: 1}
  hold: {call: signal.wait, args: {name: go}}`,
};

/** Asks once a second, so that the asking adds no load worth measuring. */
const patiently = (check, what) => until(() => sleep(1000).then(check), what, 3_600_000);

/** Replays failed runs, and then cancels them as they wait. The service is killed half way through each. */
async function actOn(servers, count) {
  const site = (await Site.create('redis', servers)).write(FILES);
  try {
    let service = await startService(site);
    const countOf = async (status) =>
      Number((await site.sql('select count(*) from stepwell.runs where status = $1', [status]))[0].count);
    const seconds = async (begin, status) => {
      const start = performance.now();
      const { id: bulk } = (await begin(service.sdk, { workflow: 'order' }, { confirm: true, rate: 10_000 })).bulk;
      await patiently(async () => (await service.sdk.call('bulks.get', { bulk })).reached >= count / 2, 'half');
      await service.crash();
      service = await startService(site);
      const { outcomes, statuses } = await service.sdk.waitForBulk(bulk);
      assert.deepEqual([outcomes.done, statuses], [count, { [status]: count }]);
      return (performance.now() - start) / 1000;
    };
    for (let from = 0; from < count; from += 1000)
      await service.sdk.startMany(
        'order',
        Array.from({ length: 1000 }, (_, n) => ({ inputs: { n: from + n } })),
      );
    await patiently(async () => (await countOf('failed')) === count, 'all have failed');
    site.write({ mended: '' });
    const replay = await seconds((sdk, ...args) => sdk.replayAll(...args), 'waiting');
    const cancel = await seconds((sdk, ...args) => sdk.cancelAll(...args), 'cancelled');
    assert.equal(fs.readFileSync(path.join(site.dir, 'charged'), 'utf8').trim().split('\n').length, count);
    return { replay: count / replay, cancel: count / cancel };
  } finally {
    await site.close();
  }
}

export async function bulk(servers) {
  const [few, many] = [await actOn(servers, 10_000), await actOn(servers, 100_000)];
  for (const action of ['replay', 'cancel']) {
    printSamples(`A bulk ${action} with a crash half way, in runs a second`, {
      'Of 10,000 runs': [few[action]],
      'Of 100,000': [many[action]],
    });
    printRatio('The larger to the smaller', [many[action]], [few[action]], { least: 0.8 });
  }
}
