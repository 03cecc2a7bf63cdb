import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitsDecision, decide, replayInBulk } from './decisions.js';
import { countUnfinished, inflictFaults, pauseWorkflows, sendBursts, submitRuns } from './drive.js';
import { SURVIVOR, startFleet } from './fleet.js';
import { judgeMemory, memoryByQuarter } from './memory.js';
import { MODELS } from './models.js';
import { planBulk, planBursts, planFaults, planPauses, planRuns } from './plan.js';
import { isStale, judge, runsByTick } from './verdict.js';
import { judgeBulk } from './verdict-bulk.js';
import { judgeEvents } from './verdict-events.js';
import { judgePauses } from './verdict-pauses.js';

/** After the last fault, the fleet counts as stuck once the witness has seen nothing but ticks and steps that await a cancel for this long. */
const STUCK_MS = 90_000;
const PROGRESS_MS = 15_000;

const CHECKPOINTED = `select token[1], min(finished_at) as at
  from stepwell.history, regexp_matches(output::text, 'token-\\d+', 'g') as token where status = 'completed' group by 1`;

/** A run's own `finished_at` is the engine's estimate, so the time of its end is that of the last commit to its row. */
const RUNS = `select id, key, root, parent, workflow, status, output, error, created_at as "createdAt",
  case when finished_at is not null then pg_xact_commit_timestamp(xmin) end as "endedAt" from stepwell.runs`;

/**
 * Each attempt, however it ended, with the time at which Postgres gave it to a worker. One that does not call the witness
 * goes by the name of its signal or its child. A step that is cancelled before any claim has a row too, which ends as it starts.
 */
const ATTEMPTS = `select id as own, coalesce(input->>'step', input->>'name') as step, history.started_at as "claimedAt",
  history.finished_at as "endedAt",
  input->>'step' is not null and not (history.status = 'cancelled' and history.started_at = history.finished_at) as "isClaim"
  from stepwell.history join stepwell.runs on key = run where attempt is not null and input is not null`;

/** One statement, because an event moves from each of these tables to the next. */
const EVENTS_UNDER_WAY = `select from stepwell.events where topic = 'touched' union all select from stepwell.gatherings
  union all select from stepwell.runs where workflow in ('debounced', 'batched') and finished_at is null`;

const BULK_ENTRIES = `select run_id as id, outcome,
  (select count(*)::int from stepwell.decisions where run = entry.run and action = 'replay') as replays
  from stepwell.bulk_entries as entry`;

const tally = (names) =>
  Object.fromEntries([...new Set(names)].sort().map((a) => [a, names.filter((b) => a === b).length]));

/** Waits, with no help to the fleet, until it has done all that was due by `end`, or is stuck. */
async function settle({ site, witness }, accepted, end) {
  const lastStep = () => Math.max(end, witness.executions.findLast(({ tick, by }) => !tick && !by)?.began ?? 0);
  while (Date.now() - lastStep() < STUCK_MS) {
    // A replay reopens its run, so the runs are counted only after the last decision.
    const isDecided = !accepted.some(awaitsDecision);
    const ticks = [...runsByTick(witness, end).values()];
    const ticked = ticks.flatMap((runs) => [...runs]);
    const open = await site.sql('select from stepwell.runs where finished_at is null and id = any($1)', [ticked]);
    open.push(...(await site.sql(EVENTS_UNDER_WAY)));
    if (isDecided && ticks.every(({ size }) => size > 0) && open.length + (await countUnfinished(site, end)) === 0)
      return;
    await sleep(500);
  }
}

async function examine({ site, witness }, { accepted, paused, emitted }, end) {
  const ticks = runsByTick(witness, end);
  const ticked = [...ticks.values()].flatMap((ids) => Array.from(ids, (id) => ({ id, workflow: 'tick' })));
  const rows = await site.sql(RUNS);
  const endings = new Map(rows.map((row) => [row.id, row]));
  const families = new Map(rows.map(({ root }) => [root, []]));
  for (const row of rows) families.get(row.root).push(row);
  const gathered = rows
    .filter(({ workflow }) => MODELS[workflow]?.gathers)
    .map(({ id, workflow }) => ({ id, workflow }));
  const runs = [...accepted, ...ticked, ...gathered].map((run) => {
    const ending = endings.get(run.id);
    return { ...run, ending, family: families.get(ending?.key) };
  });
  const roots = rows.filter(({ key, root, workflow }) => key === root && workflow !== 'tick').map(({ id }) => id);
  const checkpointed = new Map((await site.sql(CHECKPOINTED)).map(({ token, at }) => [token, at.getTime()]));
  const { violations, peaks, steps } = judge({ runs, roots, witness, checkpointed, ticks });
  const attempts = await site.sql(ATTEMPTS);
  const { violations: ofPauses, ...inPauses } = judgePauses({ runs, rows, attempts, witness, paused });
  const entries = await site.sql(BULK_ENTRIES);
  violations.push(...ofPauses, ...judgeEvents(runs, emitted), ...judgeBulk(runs, entries));

  const leftovers = await site.sql('select from stepwell.slots union all select from stepwell.locks');
  if (leftovers.length > 0) violations.push(`limit: ${leftovers.length} slots and locks were never given up`);
  const { executions } = witness;
  const isRepeat = (one) => !one.hasFailed && witness.executionsOf(one).find(({ hasFailed }) => !hasFailed) !== one;
  return {
    runs: tally(runs.map(({ workflow }) => workflow)),
    decisions: tally(accepted.filter(({ decidedAt }) => decidedAt).map(({ workflow }) => MODELS[workflow].decision)),
    replaysInBulk: entries.length,
    pauses: tally(paused.map(({ workflow }) => workflow)),
    ...inPauses,
    events: emitted.length,
    steps,
    retries: executions.filter(({ hasFailed, isRefused }) => hasFailed && !isRefused).length,
    repeatsOfInterruptedSteps: executions.filter(isRepeat).length,
    lateResults: executions.filter(({ isLate }) => isLate).length,
    begunOnWaking: executions.filter((one) => !checkpointed.has(one.token) && isStale(one, witness)).length,
    peaks,
    violations,
  };
}

function saveLogs(folder, members) {
  fs.mkdirSync(folder, { recursive: true });
  for (const { place, children } of members)
    fs.writeFileSync(path.join(folder, `${place}.log`), children.map(({ said }) => said).join('\n'));
}

/** Runs a fleet under faults, and gives the report. It has passed if that has no `violations`. */
export async function chaos(options, { own, signal, tell }) {
  const { seed, runs, faults, pauses, bursts, bulk, kinds, seconds, soak, logs } = options;
  const fleet = await startFleet(options, own);
  const { witness, members, targets } = fleet;
  const play = { spanMs: seconds * 1000, signal, accepted: [], inflicted: [], paused: [], emitted: [] };
  const start = Date.now();
  const elapsed = (to) => Math.round((to - start) / 1000);
  const progress = setInterval(() => {
    const counts = `${play.accepted.length} runs, ${witness.executions.length} executions, ${play.inflicted.length} faults`;
    tell(`${elapsed(Date.now())} s: ${counts}`);
    if (logs) saveLogs(logs, members);
  }, PROGRESS_MS);
  await own({ close: () => clearInterval(progress) });

  const settled = new AbortController();
  await own({ close: () => settled.abort() });
  void decide(fleet, play.accepted, settled.signal);
  void replayInBulk(fleet, planBulk(seed, bulk), play, settled.signal);
  await Promise.all([
    submitRuns(fleet, planRuns(seed, runs), play),
    inflictFaults(fleet, planFaults(seed, faults, kinds), play),
    pauseWorkflows(fleet, planPauses(seed, pauses), play),
    sendBursts(fleet, planBursts(seed, bursts), play),
  ]);
  const end = Date.now();
  await settle(fleet, play.accepted, end);
  settled.abort();
  const { violations, ...findings } = await examine(fleet, play, end);
  const report = { seed, seconds: elapsed(end), secondsToSettle: elapsed(Date.now()) - elapsed(end), ...findings };

  await Promise.all(members.map((member) => member.stopProcess()));
  for (const { place, deaths } of members) violations.push(...deaths.map((said) => `death: ${place} ended: ${said}`));
  if (soak) {
    const { children, name } = targets[SURVIVOR];
    const memory = memoryByQuarter(children[0].said, start, end);
    report.soak = { executions: witness.executions.filter(({ worker }) => worker === name).length, memory };
    violations.push(...judgeMemory(memory));
  }
  if (logs) saveLogs(logs, members);
  return { ...report, faults: tally(play.inflicted), violations };
}
