// Plays the two plans, each spread evenly over the same time. Once `signal` aborts, nothing more begins.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.js';
import { FAULTS } from './faults.js';

/** No more runs are submitted while this many are unfinished, or a minute's worth if that is more. */
const BACKLOG = 150;
const BACKLOG_MS = 60_000;
const ROUND_MS = 1000;

export async function countUnfinished(site, createdBy = Date.now()) {
  const text = 'select count(*)::int from stepwell.runs where finished_at is null and created_at <= $1';
  return site.sql(text, [new Date(createdBy)]).then(
    ([{ count }]) => count,
    () => Infinity,
  );
}

/** Adds each run to `accepted` once the service has acknowledged it. */
export async function submitRuns({ site, ledger }, plan, { spanMs, signal, accepted }) {
  await until(() => site.sql('select from stepwell.triggers').then(({ length }) => length), 'workflows are published');
  const backlog = Math.max(BACKLOG, Math.floor((plan.length * BACKLOG_MS) / spanMs));
  for (const start = Date.now(); accepted.length < plan.length && !signal.aborted; await sleep(ROUND_MS)) {
    const room = Math.max(0, backlog - (await countUnfinished(site)));
    const due = Math.ceil((plan.length * (Date.now() - start)) / spanMs);
    const round = plan.slice(accepted.length, Math.min(due, accepted.length + room));
    for (const workflow of new Set(round.map((run) => run.workflow))) {
      const runs = round.filter((run) => run.workflow === workflow);
      const started = await ledger.sdk.startMany(
        workflow,
        runs.map(({ id, inputs }) => ({ id, inputs })),
      );
      accepted.push(...runs.map((run, index) => ({ ...run, id: started[index].id })));
    }
  }
}

/** Faults overlap, except that each target has one at a time. Adds each to `inflicted` once its target is back. */
export async function inflictFaults(fleet, plan, { spanMs, signal, inflicted }) {
  const start = Date.now();
  const lanes = new Map();
  for (const [index, fault] of plan.entries()) {
    const target = fleet.targets[fault.target];
    lanes.set(target, [...(lanes.get(target) ?? []), { ...fault, at: start + ((index + 1) * spanMs) / plan.length }]);
  }
  const play = async ([target, faults]) => {
    for (const { kind, size, at } of faults) {
      await sleep(Math.max(0, at - Date.now()), undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      await FAULTS[kind].inflict(target, size, fleet);
      inflicted.push(kind);
    }
  };
  await Promise.all(Array.from(lanes, play));
}
