import { setTimeout as sleep } from 'node:timers/promises';
import { redisCommand } from '../support/servers.js';
import { until } from '../support/until.js';
import { SCHEDULERS, SURVIVOR, WORKERS } from './fleet.js';

/** Longer than the 12 s of silence after which a process is taken for dead. */
const PAST_SILENCE_MS = 14_000;
const MORTAL = [...WORKERS, ...SCHEDULERS];
const EVERYONE = [...MORTAL, SURVIVOR, 'ledger'];

const happens = (check, deadlineMs) => until(check, 'it happens', deadlineMs).catch(() => false);

async function killWorker(member, size, { witness }) {
  await witness.nextStepOf(member.name, { withinMs: 5000 });
  await sleep(size * 50);
  await member.restart();
}

/** The worker wakes with a result in hand while another has the same step, so that only the fence tells the two apart. */
async function freezeWithResult(member, _size, { witness }) {
  const execution = await witness.nextStepOf(member.name, { withinMs: 30_000, freezes: true });
  if (!execution) member.signal('SIGSTOP');
  const outage = { worker: member.name, from: Date.now(), to: Infinity };
  witness.outages.push(outage);
  const deaths = member.timesTakenForDead();
  const release = execution && witness.holdRepeatsOf(execution);
  if (execution) execution.isLate = await happens(() => witness.executionsOf(execution).at(-1) !== execution, 120_000);
  else await sleep(PAST_SILENCE_MS);
  member.signal('SIGCONT');
  await happens(() => member.timesTakenForDead() > deaths, 15_000);
  outage.to = Date.now();
  await sleep(2000);
  release?.();
}

/** A frozen worker waits for another to take its step, so one of them is always left awake. */
async function freezeWorker(member, size, fleet) {
  const { frozen } = fleet;
  while (frozen.size >= WORKERS.length - 1) await sleep(100);
  frozen.add(member);
  await freezeWithResult(member, size, fleet);
  frozen.delete(member);
}

async function freezeScheduler(member) {
  member.signal('SIGSTOP');
  await sleep(PAST_SILENCE_MS);
  member.signal('SIGCONT');
}

/** It dies with a request on its hands, or else just as it has answered one, and the client never gets that answer. */
async function killLedger(_member, size, { ledger }) {
  const isAnswered = size >= 0.5;
  const bytes = isAnswered ? ledger.front.nextFrom('server', { loses: true }) : ledger.front.nextFrom('client');
  await Promise.race([bytes, sleep(5000)]);
  if (!isAnswered) await sleep(size * 100);
  await ledger.restart();
}

/** The embedded mode has one process, which is the HTTP service too. */
async function killProcess(member, size, { witness, ledger }) {
  await witness.nextStepOf(member.name, { withinMs: 2000 });
  await sleep(size * 50);
  await ledger.restart();
}

async function freezeProcess(member, size, { witness }) {
  await witness.nextStepOf(member.name, { withinMs: 2000 });
  const outage = { worker: member.name, from: Date.now(), to: Infinity };
  witness.outages.push(outage);
  member.signal('SIGSTOP');
  await sleep(1000 + size * PAST_SILENCE_MS);
  member.signal('SIGCONT');
  await witness.nextStepOf(member.name, { withinMs: 5000 });
  outage.to = Date.now();
}

const cut = (server) => async (member, size) => {
  member.proxies[server].refuse();
  await sleep(size * 2000);
  member.proxies[server].pass();
};

/** Bytes vanish and nothing closes, until the connections are reset at the end. */
const silence = (server) => async (member, size) => {
  member.proxies[server].swallow();
  await sleep(1000 + size * PAST_SILENCE_MS);
  member.proxies[server].refuse();
  member.proxies[server].pass();
};

/**
 * `inflict(target, size, fleet)` resolves once the target is back. `size` is from 0 to 1. A freeze keeps its target for
 * some 20 s, so the slow kinds have small shares, which lets the whole keep up a fault a second.
 */
export const FAULTS = {
  'kill a worker': { share: 4, targets: WORKERS, inflict: killWorker },
  'freeze a worker': { share: 2, targets: WORKERS, inflict: freezeWorker },
  'kill a scheduler': { share: 2, targets: SCHEDULERS, inflict: (member) => member.restart() },
  'freeze a scheduler': { share: 1, targets: SCHEDULERS, inflict: freezeScheduler },
  'kill the ledger': { share: 3, targets: ['ledger'], inflict: killLedger },
  'flush Redis': { share: 7, targets: ['redis'], inflict: ({ primary }) => redisCommand(primary.url, 'flushall') },
  'restart Redis': { share: 4, targets: ['redis'], inflict: ({ primary }) => primary.crash() },
  "swap Redis's primary": { share: 5, targets: ['redis'], inflict: (redis) => redis.swap() },
  'crash Postgres': { share: 1, targets: ['postgres'], inflict: (postgres) => postgres.crash() },
  'cut off Postgres': { share: 11, targets: EVERYONE, inflict: cut('postgres') },
  'cut off Redis': { share: 11, targets: EVERYONE, inflict: cut('redis') },
  'silence Postgres': { share: 1, targets: MORTAL, inflict: silence('postgres') },
  'silence Redis': { share: 2, targets: MORTAL, inflict: silence('redis') },
  'kill the process': { share: 4, targets: ['ledger'], inflict: killProcess },
  'freeze the process': { share: 1, targets: ['ledger'], inflict: freezeProcess },
};

export function kindsOfFault({ withoutRedis, embedded }) {
  const ofOneProcess = ['kill the process', 'freeze the process'];
  if (embedded) return ['kill the ledger', ...ofOneProcess];
  return Object.keys(FAULTS).filter(
    (kind) => !ofOneProcess.includes(kind) && !(withoutRedis && kind.includes('Redis')),
  );
}
