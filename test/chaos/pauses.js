// Pauses a workflow while it has work, gives it more during the pause, and unpauses it.
import { setTimeout as sleep } from 'node:timers/promises';
import { sendBurst } from './events.js';
import { MODELS } from './models.js';

const POLL_MS = 100;
/** A fault can keep a run from getting under way. The pause then comes without that. */
const PATIENCE_MS = 5000;

const WAITS = `select from stepwell.tasks join stepwell.runs on key = run where runs.id = $1 and tasks.kind in ('signal', 'child')`;

/** A claim that began before the pause was committed may still succeed. Claims wait for no lock. */
const OLDER_STATEMENTS = `select from pg_stat_activity
  where backend_type = 'client backend' and pid <> pg_backend_pid() and state = 'active' and query_start < $1
    and coalesce(wait_event_type, '') not in ('Lock', 'Client')`;

/** The database may be away, but SQLSTATE class 42 is a mistake in the query. */
const unlessMistaken = (error) => (error.code?.startsWith('42') ? Promise.reject(error) : false);

async function poll(check, withinMs = Infinity) {
  for (const end = Date.now() + withinMs; Date.now() < end; await sleep(POLL_MS))
    if (await check().catch(unlessMistaken)) return;
}

async function start({ ledger: { sdk } }, run, { accepted }) {
  const { id } = await sdk.start(run.workflow, run.inputs);
  accepted.push({ ...run, id });
  return id;
}

/** `patient` is under way once it waits for its signal and for its child. */
async function isUnderWay({ site, witness }, workflow, id) {
  if (workflow === 'patient') return (await site.sql(WAITS, [id])).length >= 2;
  return witness.executions.findLast(({ run }) => run === id) !== undefined;
}

/** Adds `{workflow, from, to}` to `paused`. No step of the workflow may be claimed between those two times. */
export async function playPause(fleet, { workflow, holdMs, runs, bursts }, play) {
  const { site, ledger } = fleet;
  const [early, late] = runs ?? [];
  const ids = early ? [await start(fleet, early, play)] : [];
  if (early) await poll(() => isUnderWay(fleet, early.workflow, ids[0]), PATIENCE_MS);
  else await sendBurst(fleet, bursts[0], play);

  await ledger.sdk.pause(workflow, { reason: 'chaos' });
  const answeredAt = new Date(Date.now() + 1);
  await poll(async () => (await site.sql(OLDER_STATEMENTS, [answeredAt])).length === 0);
  const from = Date.now();

  if (late) ids.push(await start(fleet, late, play));
  else await sendBurst(fleet, bursts[1], play);
  for (const id of ids)
    for (const payload of MODELS[early.workflow].signals ?? []) await ledger.sdk.signal(id, 'go', payload);
  await sleep(Math.max(0, from + holdMs - Date.now()));

  play.paused.push({ workflow, from, to: Date.now() });
  await ledger.sdk.unpause(workflow);
}
