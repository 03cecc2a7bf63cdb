// Compares what the witness saw with the models. Each violation is a line that starts with its kind.
import { MODELS } from './models.js';

const TICK_MS = 1000;

const outageOf = ({ worker, began }, { outages }) =>
  outages.find((one) => one.worker === worker && began >= one.from && began <= one.to);

/**
 * A worker that is frozen just as it calls an action begins it on waking, when the step has long gone to another.
 * No engine can close that gap, so only what live workers did counts against the order of executions and the limits.
 */
export function isStale(execution, witness) {
  const { worker, began } = execution;
  const outage = outageOf(execution, witness);
  const tookOver = (other) =>
    other.worker !== worker && !other.hasFailed && other.began >= outage.from && other.began < began;
  return outage !== undefined && witness.executionsOf(execution).some(tookOver);
}

/** The result that stands for a step is the one that its successors were handed, or that the run gave. */
function* judgeRun({ id, workflow, inputs, ending, askedAt }, witness, checkpointed) {
  if (ending.status !== 'completed') {
    yield `result: ${id} is ${ending.status} ${JSON.stringify(ending.error ?? '')}`;
    return;
  }
  const model = MODELS[workflow];
  if (model.signals && String(ending.output?.heard) !== String(model.signals))
    yield `signal: ${id} read ${JSON.stringify(ending.output?.heard)}`;
  const steps = Object.entries(model.steps(inputs));
  const handed = new Map(steps.map(([step]) => [step, new Set()]));
  for (const step of model.output) handed.get(step).add(ending.output?.[step]);
  for (const [step, needs] of steps) {
    for (const { after } of witness.executionsOf({ run: id, step })) {
      if (after.length !== needs.length) yield `result: ${id} ${step} was handed ${after.length} results`;
      for (const [index, need] of needs.entries()) handed.get(need).add(after[index]);
    }
  }

  for (const [step, tokens] of handed) {
    const executions = witness.executionsOf({ run: id, step });
    const standing = executions.find(({ token, hasFailed }) => tokens.has(token) && !hasFailed);
    if (!standing || tokens.size !== 1) {
      yield `result: ${id} ${step} is said to have given ${[...tokens].join(' and ')}`;
      continue;
    }
    // A call that was checkpointed before the replay must not run in it, whichever result stood in the end.
    const finished = executions.find(({ token, hasFailed }) => !hasFailed && checkpointed.get(token) < askedAt);
    const isInReplay = (one) => one.began >= askedAt && !isStale(one, witness);
    if (finished && executions.some(isInReplay))
      yield `replay: ${id} ${step} had finished, and its replay ran it again`;
    else yield* judgeStep(standing, witness, checkpointed);
  }
}

/** `standing` is the execution whose result stood. */
function* judgeStep(standing, witness, checkpointed) {
  const { run: id, step } = standing;
  const others = witness.executionsOf(standing).filter((one) => one !== standing && !one.isRefused);
  if (others.some(({ key }) => key !== standing.key)) yield `key: ${id} ${step} changed its idempotency key`;
  for (const other of others) {
    if (checkpointed.has(other.token) && !other.hasFailed) yield `repeat: ${id} ${step} was checkpointed twice`;
    if (other.began <= standing.began || isStale(other, witness)) continue;
    yield other.began > checkpointed.get(standing.token)
      ? `repeat: ${id} ${step} ran again on ${other.worker} after its checkpoint`
      : `fence: ${id} ${step} kept the result of ${standing.worker} after it had gone to ${other.worker}`;
  }
}

/** `family` has the run and its children, each with the time at which Postgres committed its end. */
function* judgeCancelled({ id, family }, executions, witness, checkpointed) {
  for (const member of family.filter(({ status }) => status !== 'cancelled'))
    yield `cancel: ${member.id}, of the family ${id}, is ${member.status}`;
  for (const execution of executions) {
    const { endedAt } = family.find((member) => member.id === execution.by) ?? {};
    if (endedAt && execution.began > endedAt && !outageOf(execution, witness))
      yield `cancel: ${id} ${execution.step} began on ${execution.worker} after its run had ended`;
  }
  const stored = new Map(executions.filter(({ token }) => checkpointed.has(token)).map((one) => [one.step, one]));
  if (!stored.has('tidy')) yield `cancel: ${id} did not finish its finally step`;
  for (const standing of stored.values()) yield* judgeStep(standing, witness, checkpointed);
}

/** The most runs of a workflow that were between their `enter` and their `leave` at once. */
function peakOf(workflow, runs, witness) {
  const changes = runs
    .filter((run) => run.workflow === workflow)
    .flatMap(({ id }) => {
      const live = ['enter', 'leave']
        .flatMap((step) => witness.executionsOf({ run: id, step }))
        .filter((execution) => execution.ended && !isStale(execution, witness));
      if (live.length === 0) return [];
      const last = live.reduce((a, b) => (a.began > b.began ? a : b));
      return [
        [Math.min(...live.map(({ began }) => began)), 1],
        [last.ended, -1],
      ];
    })
    .sort(([a, up], [b, down]) => a - b || up - down);
  let [inside, peak] = [0, 0];
  for (const [, change] of changes) {
    inside += change;
    peak = Math.max(peak, inside);
  }
  return peak;
}

/** The runs that reported for each tick, from the first that fired up to the time `to`. */
export function runsByTick({ executions }, to) {
  const seen = executions.filter(({ tick }) => tick).map(({ tick, run }) => [Date.parse(tick), run]);
  const ticks = new Map();
  for (let at = Math.min(to, ...seen.map(([time]) => time)); at <= to; at += TICK_MS) ticks.set(at, new Set());
  for (const [at, run] of seen) ticks.get(at)?.add(run);
  return ticks;
}

/**
 * `runs` are those that were accepted or that a trigger began, and `roots` are the ids of all that Postgres holds but for ticks
 * and children. `checkpointed` has the time at which each token was stored.
 */
export function judge({ runs, roots, witness, checkpointed, ticks }) {
  const isCancelled = ({ workflow }) => MODELS[workflow].decision === 'cancel';
  const toiled = new Map(runs.filter(isCancelled).map(({ id }) => [id, []]));
  for (const execution of witness.executions) toiled.get(execution.run)?.push(execution);

  const violations = runs.flatMap((run) => {
    if (!run.ending) return [`start: ${run.id} was accepted, and is lost`];
    if (run.refusal) return [`${MODELS[run.workflow].decision}: ${run.id} was refused: ${run.refusal}`];
    if (isCancelled(run)) return [...judgeCancelled(run, toiled.get(run.id), witness, checkpointed)];
    return [...judgeRun(run, witness, checkpointed)];
  });
  const accepted = new Set(runs.map(({ id }) => id));
  const doubles = new Set(roots.filter((id) => !accepted.has(id)));
  for (const id of doubles) violations.push(`start: ${id} is stored beside the run that its request was answered with`);

  const modelled = new Map(runs.map(({ id, workflow, inputs }) => [id, MODELS[workflow].steps?.(inputs) ?? {}]));
  for (const { run, step, tick } of witness.executions) {
    if (tick || toiled.has(run) || doubles.has(run) || modelled.get(run)?.[step]) continue;
    violations.push(`result: ${run} ${step} should never have run`);
  }
  const peaks = {};
  for (const [workflow, { limit }] of Object.entries(MODELS).filter(([, model]) => model.limit)) {
    peaks[workflow] = peakOf(workflow, runs, witness);
    if (peaks[workflow] > limit) violations.push(`limit: ${peaks[workflow]} runs of ${workflow} at once, not ${limit}`);
  }
  for (const [at, { size }] of ticks) {
    if (size !== 1) violations.push(`tick: ${new Date(at).toISOString()} fired ${size} times`);
  }
  const steps = [...modelled.values()].reduce((sum, ofRun) => sum + Object.keys(ofRun).length, 0);
  const stepsOfCancelled = new Set([...toiled.values()].flat().map(({ run, step }) => `${run} ${step}`)).size;
  return { violations, peaks, steps: steps + stepsOfCancelled };
}
