// Does what a person would do during the faults: replays the families that have failed, and cancels others at work.
import { setTimeout as sleep } from 'node:timers/promises';
import { MODELS } from './models.js';

const ROUND_MS = 250;

const ENDED = `select parent.id, child.id as child from stepwell.runs parent
  join stepwell.runs child on child.root = parent.key and child.parent is not null and child.status = 'failed'
  where parent.id = any($1) and parent.finished_at is not null`;

const BULK_FAILED = `select from stepwell.runs where id = any($1) and status = 'failed'`;
const BULK_ENDED = `select from stepwell.bulks where id = $1 and status <> 'running'`;

export const awaitsDecision = (run) => MODELS[run.workflow].decision !== undefined && run.decidedAt === undefined;

/** Goes on until `signal` aborts. Each run gets `askedAt` before its request, and `decidedAt` once that is answered. */
export async function decide({ site, witness, ledger: { sdk } }, accepted, signal) {
  const ask = (run, request) => {
    run.askedAt = Date.now();
    void request()
      .catch(({ message }) => Object.assign(run, { refusal: message }))
      .then(() => Object.assign(run, { decidedAt: Date.now() }));
  };
  for (; !signal.aborted; await sleep(ROUND_MS)) {
    const open = (decision) =>
      accepted.filter((run) => MODELS[run.workflow].decision === decision && !run.askedAt && !run.isInBulk);
    for (const run of open('cancel'))
      if (witness.executionsOf({ run: run.id, step: `work-0-${run.inputs.rounds}` }).length > 0)
        ask(run, () => sdk.cancel(run.id));

    const broken = open('replay').filter(
      ({ id, inputs }) => witness.executionsOf({ run: id, step: `fit-${inputs.broken}` }).length > 0,
    );
    const ended = broken.length > 0 ? await site.sql(ENDED, [broken.map(({ id }) => id)]).catch(() => []) : [];
    for (const run of broken) {
      const { child } = ended.find(({ id }) => id === run.id) ?? {};
      // Replaying a failed parent and replaying its child must come to the same.
      if (child) ask(run, () => sdk.replay(run.workflow === 'repair' && run.inputs.broken % 2 ? child : run.id));
    }
  }
}

/**
 * Starts the runs, and replays them in one bulk action once all have failed. Its pace spreads it over half of the span, so
 * that faults meet it. It goes on until `signal` aborts, and marks the runs as `decide` does.
 */
export async function replayInBulk({ site, ledger: { sdk } }, plan, { accepted, spanMs }, signal) {
  if (plan.length === 0) return;
  const attributes = { replay: 'bulk' };
  const runs = plan.map((run, index) => ({ ...run, id: `bulk-${index}` }));
  const mark = (facts) => {
    for (const run of runs) Object.assign(run, facts);
  };
  const untilRows = async (count, ...statement) => {
    while ((await site.sql(...statement).catch(() => [])).length < count)
      await sleep(2 * ROUND_MS, undefined, { signal });
  };
  accepted.push(...runs);
  try {
    for (const { workflow, inputs, id } of runs) await sdk.start(workflow, inputs, { id, attributes });
    await untilRows(runs.length, BULK_FAILED, [runs.map(({ id }) => id)]);
    mark({ askedAt: Date.now() });
    const { bulk } = await sdk.replayAll({ where: attributes }, { confirm: true, rate: (2000 * runs.length) / spanMs });
    await untilRows(1, BULK_ENDED, [bulk.id]);
  } catch ({ message }) {
    mark({ refusal: message });
  }
  mark({ decidedAt: Date.now() });
}
