// Each contender starts on a new database, and has `runs(count)`, `run(n)`, `fanOut(count)` and `close`.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { execa, execaNode } from 'execa';
import { query, redisCommand } from '../support/servers.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { range } from './peers/serve.js';

export const STEPS = 10;
const CONCURRENCY = 100;
/** A worker's default. */
const SLOTS = 250;
export const PEERS = fileURLToPath(new URL('peers', import.meta.url));

export const fanOutOf = (atOnce) => `
args: {count: {type: number}}
steps:
  each:
    parallel:
      in: \${array.range(args.count)}
      as: n
      concurrencyLimit: ${atOnce}
      result: results
      steps:
        work: {call: bench.increment, args: {n: "\${n}"}}
  done: {return: "\${results}"}`;

const FILES = {
  'actions/bench.mjs': 'export const increment = ({ n }) => n + 1;',
  'workflows/chain.yaml': `
args: {n: {type: number}}
steps:
${range(STEPS)
  .map((step) => `  step${step}: {call: bench.increment, args: {n: "\${${step ? 'n' : 'args.n'}}"}, result: n}`)
  .join('\n')}
  done: {return: "\${n}"}`,
  'workflows/fan-out.yaml': fanOutOf(CONCURRENCY),
  'workflows/sleeper.yaml': 'steps: {nap: {call: sys.sleep, args: {seconds: 864000}}}',
};

export function installPeers() {
  return execa('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: PEERS });
}

/** Nothing is left for Postgres to tidy while the next contender is timed. */
async function discard(site, { postgresUrl, redisUrl }) {
  await site.close();
  if (!site.databaseUrl) return;
  await query(postgresUrl, `drop database ${new URL(site.databaseUrl).pathname.slice(1)} with (force)`);
  await redisCommand(redisUrl, 'flushall');
}

/** Node's `fetch` would add a tenth to a short run's time. */
export async function post(url, body, headers) {
  const request = http.request(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } });
  return json((await once(request.end(JSON.stringify(body)), 'response'))[0]);
}

/** One `stepwell serve` with default settings, called over HTTP. */
async function serve(site, args) {
  const { sdk, ok, url, token, child } = await startService(site, args);
  const headers = { authorization: `Bearer ${token}` };
  async function stop() {
    child.kill();
    await child;
  }
  return {
    site,
    sdk,
    ok,
    pid: child.pid,
    async runs(count) {
      const runs = await sdk.startMany(
        'chain',
        range(count).map((n) => ({ inputs: { n } })),
      );
      return (await sdk.waitAll(runs.map(({ id }) => id))).map(({ output }) => output);
    },
    run: async (n) => (await post(`${url}/api/v1/workflows/chain/runs?wait=60`, { inputs: { n } }, headers)).output,
    fanOut: async (count) => sdk.result((await sdk.start('fan-out', { count })).id),
    stop,
    close: stop,
    restart: () => serve(site),
  };
}

export const stepwell = (mode, files, program) => async (servers) => {
  const site = (await Site.create(mode, servers)).write({ ...FILES, ...files });
  if (program) site.program = program;
  site.env.DB = site.databaseUrl;
  return { ...(await serve(site)), close: () => discard(site, servers) };
};

/** An HTTP service, a scheduler and `count` workers, each in a process of its own. */
export const fleet = (count, slots, files) => async (servers) => {
  const site = (await Site.create('redis', servers)).write({ ...FILES, ...files });
  await site.serve(['scheduler']);
  for (const _ of range(count)) await site.serve(['worker', '--concurrency', String(slots)]);
  return { ...(await serve(site, ['ledger'])), close: () => discard(site, servers) };
};

const peer = (file, settings) => async (servers) => {
  const site = await Site.create('postgres', servers);
  const all = {
    databaseUrl: site.databaseUrl,
    steps: STEPS,
    concurrency: CONCURRENCY,
    slots: SLOTS,
    ...settings(servers),
  };
  const child = execaNode(file, [JSON.stringify(all)], {
    cwd: PEERS,
    nodeOptions: ['--no-deprecation'],
    stderr: 'inherit',
    buffer: false,
    reject: false,
  });
  await child.getOneMessage();
  const call = (name) => async (argument) =>
    (await Promise.all([child.getOneMessage(), child.sendMessage([name, argument])]))[0];
  return {
    runs: call('runs'),
    run: call('run'),
    fanOut: call('fanOut'),
    async close() {
      child.kill('SIGKILL');
      await child;
      await discard(site, servers);
    },
  };
};

export const dbos = (settings) => peer('dbos.mjs', () => settings);
export const bullmq = (mode) => peer('bullmq.mjs', ({ redisUrl }) => (mode === 'redis' ? { redisUrl } : {}));
