// Stepwell beside Restate, each called over HTTP with one request for each run.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, execaNode } from 'execa';
import { asProgram, findProgram, freePort } from '../support/servers.js';
import { until } from '../support/until.js';
import { compare } from './compare.js';
import { PEERS, post, STEPS, stepwell } from './contenders.js';
import { printRatio, printSamples } from './figures.js';
import { range } from './peers/serve.js';
import { latency, requests } from './work.js';

const SERVER = path.join(PEERS, `node_modules/@restatedev/restate-server-linux-${os.arch()}/bin/restate-server`);

/** Two partitions suit it better on a small machine than its default. */
const settings = (folder, [ingress, admin, fabric]) => `
base-dir = "${folder}/data"
disable-telemetry = true
default-num-partitions = 2
listen-mode = "tcp"
bind-ip = "127.0.0.1"
advertised-host = "127.0.0.1"
bind-port = ${fabric}
ingress.bind-port = ${ingress}
admin.bind-port = ${admin}
`;

/** Set for the copy of the benchmark that runs inside the namespace. */
export const IS_ISOLATED = process.env.BENCH_ISOLATED !== undefined;

async function startRestate() {
  if (Object.keys(os.networkInterfaces()).some((name) => name !== 'lo'))
    throw new Error('Restate looks for new releases as it starts, so it may run only where there is no network.');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-restate-'));
  const ports = [await freePort(), await freePort(), await freePort()];
  fs.writeFileSync(path.join(folder, 'restate.toml'), settings(folder, ports));
  const server = asProgram(folder, SERVER, ['--no-logo', '-c', 'restate.toml'], 'SIGKILL');
  const service = execaNode('restate.mjs', [String(STEPS)], { cwd: PEERS, reject: false, stderr: 'inherit' });
  const close = () => Promise.all([service.kill('SIGKILL'), service, server.stop()]);
  const run = (n) => post(`http://127.0.0.1:${ports[0]}/bench/chain`, n);
  try {
    const deployment = { uri: `http://127.0.0.1:${await service.getOneMessage()}` };
    const register = () => post(`http://127.0.0.1:${ports[1]}/deployments`, deployment);
    await until(async () => (await register().catch(() => ({}))).id, 'Restate knows its service');
    await until(async () => (await run(0).catch(() => {})) === STEPS, 'Restate runs it');
  } catch (error) {
    await close();
    throw error;
  }
  return { run, close };
}

/** Runs this row again in a network namespace that has nothing but loopback, with servers of its own. */
async function isolate() {
  const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const inNamespace = [...asUser, '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const { failed } = await execa('unshare', [...inNamespace, 'true'], { reject: false });
  if (failed || !findProgram('initdb') || !findProgram('redis-server')) {
    console.log('\nRestate is left out: it needs "unshare --net", "ip", and Postgres and Redis installed as programs.');
    return;
  }
  const main = fileURLToPath(new URL('main.mjs', import.meta.url));
  await execa('unshare', [...inNamespace, process.execPath, main, 'restate'], {
    env: { BENCH_ISOLATED: '1' },
    stdio: 'inherit',
  });
}

export async function restate(servers) {
  if (!IS_ISOLATED) return isolate();
  const measure = async (contender) => ({ rate: await requests(contender), ms: await latency(contender, 100) });
  const warm = async (contender) => {
    for (const _ of range(2)) await measure(contender);
  };
  const samples = await compare(servers, { Stepwell: stepwell('redis'), Restate: startRestate }, warm, measure);
  const [rates, times] = ['rate', 'ms'].map((figure) => ({
    Stepwell: samples.Stepwell.map((sample) => sample[figure]),
    Restate: samples.Restate.map((sample) => sample[figure]),
  }));
  printSamples('1,000 runs of 10 steps, one request each, 250 at a time, in steps a second', rates);
  printRatio('Stepwell to Restate', rates.Stepwell, rates.Restate, { least: 1 });
  printSamples('One such run alone, p50 of 100, in milliseconds', times);
  printRatio('Stepwell to Restate', times.Stepwell, times.Restate, { most: 1.2 });
}
