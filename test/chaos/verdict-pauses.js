// Checks that a pause has held every step that was not yet under way, and has stopped the timeouts.
import { MODELS } from './models.js';

const nameOf = ({ own, step }) => `${own} ${step}`;
const isWithin = (time, { from, to }) => time > from && time < to;

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const one of list) (groups.get(keyOf(one)) ?? groups.set(keyOf(one), []).get(keyOf(one))).push(one);
  return groups;
}

/** Gives a function from a run's id to the pauses that stop it, which are those of its workflow and of the runs above it. */
function pausesByRun(rows, paused) {
  const byWorkflow = groupBy(paused, ({ workflow }) => workflow);
  const [byId, byKey] = ['id', 'key'].map((field) => new Map(rows.map((row) => [row[field], row])));
  const above = (row) => (row ? [...(byWorkflow.get(row.workflow) ?? []), ...above(byKey.get(row.parent))] : []);
  return (id) => above(byId.get(id));
}

/** The time from `start` to `end` that lies in none of the spans, which may overlap. */
function timeOutside(spans, start, end) {
  let [ms, reached] = [end - start, start];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    ms -= Math.max(0, Math.min(to, end) - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return ms;
}

/**
 * Faults only delay, so a timeout must have had its full time outside pauses between the first claim of the step before it
 * and the end of the call that it cut off. A call that a fault kept from beginning in time has no attempt.
 */
function* timeoutsOf({ id, workflow, family = [] }, attemptsAt, pausesOf) {
  const child = family.find((member) => member.id !== id);
  const ofChild = child
    ? pausesOf(child.id).map(({ from, to }) => ({ from: Math.max(from, child.createdAt), to }))
    : [];
  const start = Math.min(...attemptsAt({ own: id, step: 'open' }).map(({ claimedAt }) => claimedAt));
  for (const [step, { ms, isAroundChild }] of Object.entries(MODELS[workflow].timeouts)) {
    const ends = attemptsAt({ own: id, step }).map(({ endedAt }) => endedAt);
    if (ends.length === 0) continue;
    const end = Math.max(...ends);
    const hadMs = timeOutside([...pausesOf(id), ...(isAroundChild ? ofChild : [])], start, end);
    yield { id, step, ms, hadMs, isAcrossPause: hadMs < end - start };
  }
}

/** `rows` are all stored runs, and `attempts` say when Postgres gave each step to a worker. */
export function judgePauses({ runs, rows, attempts, witness, paused }) {
  const violations = [];
  const pausesOf = pausesByRun(rows, paused);
  const attemptsByStep = groupBy(attempts, nameOf);
  const attemptsAt = (step) => attemptsByStep.get(nameOf(step)) ?? [];

  for (const attempt of attempts.filter(({ isClaim }) => isClaim)) {
    const pause = pausesOf(attempt.own).find((one) => isWithin(attempt.claimedAt, one));
    if (pause) violations.push(`pause: ${nameOf(attempt)} was claimed while ${pause.workflow} was paused`);
  }
  // An attempt that was under way may reach the witness at any time, but only once. So a step's third execution, say,
  // may begin in a pause only if three attempts were claimed before it.
  let begunInPauses = 0;
  for (const execution of witness.executions) {
    const pause = pausesOf(execution.own).find((one) => isWithin(execution.began, one));
    if (!pause) continue;
    const sofar = witness.executionsOf(execution).filter(({ began }) => began <= execution.began);
    const claimed = attemptsAt(execution).filter(({ isClaim, claimedAt }) => isClaim && claimedAt <= pause.from);
    if (sofar.length <= claimed.length) begunInPauses += 1;
    else violations.push(`pause: ${nameOf(execution)} began while ${pause.workflow} was paused`);
  }

  const timed = runs.filter(({ workflow }) => MODELS[workflow].timeouts);
  const timeouts = timed.flatMap((run) => [...timeoutsOf(run, attemptsAt, pausesOf)]);
  for (const { id, step, ms, hadMs } of timeouts)
    if (hadMs < ms) violations.push(`timeout: ${id} ${step} was cut off after ${hadMs} ms outside pauses, not ${ms}`);
  const timeoutsAcrossPauses = timeouts.filter(({ isAcrossPause }) => isAcrossPause).length;
  return { violations, begunInPauses, timeoutsAcrossPauses };
}
