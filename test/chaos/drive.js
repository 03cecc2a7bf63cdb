// Plays the plans, each spread evenly over the same time. Once `signal` aborts, nothing more begins.
import { setTimeout as sleep } from 'node:timers/promises';
import { sendBurst } from './events.js';
import { FAULTS } from './faults.js';
import { playPause } from './pauses.js';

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
  const backlog = Math.max(BACKLOG, Math.floor((plan.length * BACKLOG_MS) / spanMs));
  let submitted = 0;
  for (const start = Date.now(); submitted < plan.length && !signal.aborted; await sleep(ROUND_MS)) {
    const room = Math.max(0, backlog - (await countUnfinished(site)));
    const due = Math.ceil((plan.length * (Date.now() - start)) / spanMs);
    const round = plan.slice(submitted, Math.min(due, submitted + room));
    submitted += round.length;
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

/** Gives each entry its moment in the span. The entries of one lane never overlap, so a slow one delays the next. */
async function spread(plan, { spanMs, signal }, laneOf, act) {
  const start = Date.now();
  const lanes = new Map();
  for (const [index, entry] of plan.entries()) {
    const lane = laneOf(entry);
    lanes.set(lane, [...(lanes.get(lane) ?? []), { entry, at: start + ((index + 1) * spanMs) / plan.length }]);
  }
  const play = async (entries) => {
    for (const { entry, at } of entries) {
      await sleep(Math.max(0, at - Date.now()), undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      await act(entry);
    }
  };
  await Promise.all(Array.from(lanes.values(), play));
}

/** Faults overlap, except that each target has one at a time. Adds each to `inflicted` once its target is back. */
export function inflictFaults(fleet, plan, play) {
  const targetOf = ({ target }) => fleet.targets[target];
  return spread(plan, play, targetOf, async (fault) => {
    await FAULTS[fault.kind].inflict(targetOf(fault), fault.size, fleet);
    play.inflicted.push(fault.kind);
  });
}

/** Pauses overlap, unless they need runs of the same workflow. */
export function pauseWorkflows(fleet, plan, play) {
  const workflowOf = ({ workflow, runs }) => runs?.[0].workflow ?? workflow;
  return spread(plan, play, workflowOf, (pause) => playPause(fleet, pause, play));
}

export function sendBursts(fleet, plan, play) {
  const itself = (burst) => burst;
  return spread(plan, play, itself, (burst) => sendBurst(fleet, burst, play));
}
