import { REASON_KINDS, type Reason, type Why } from '@stepwell/contract';
import {
  type Engine,
  pausedSinceCounted,
  routeOf,
  SILENT_MS,
  SUSPECT_AFTER_CRASHES,
  whyNoBroker,
} from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import * as store from '@stepwell/store';
import { mayRead } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { explainItemRun } from '../queues/status.ts';
import { describePause, idOfPause } from '../replay/paused.ts';
import { viewRuns } from './find.ts';
import { toRunView } from './views.ts';

const FOLLOWED_CHILDREN = 3;

/** Why a run has not ended. */
export async function explain(context: Context, run: store.RunSummary): Promise<Why> {
  const { engine } = context;
  const found = { reasons: [] as Reason[], isDue: false };
  if (run.finished_at)
    found.reasons.push({
      kind: 'ended',
      run: run.id,
      message: [`It is not waiting: it is ${run.status}.`, ...notesOnEnd(run)].join(' '),
    });
  else
    await Promise.all([
      addOwn(context, run, found, FOLLOWED_CHILDREN),
      addAbsences(engine, run, found.reasons),
      addPause(context, run, found.reasons),
    ]);
  if (found.reasons.some(({ kind }) => kind === 'queued')) await addQueueFault(engine, run, found.reasons);
  const ofItem = run.queue === null ? undefined : await explainItemRun(engine, run);
  if (ofItem) found.reasons.push({ kind: 'pool', run: run.id, subject: run.queue ?? undefined, message: ofItem });
  const reasons = found.reasons.sort((a, b) => REASON_KINDS.indexOf(a.kind) - REASON_KINDS.indexOf(b.kind));
  return { answer: reasons[0]?.message ?? 'It is between two steps.', reasons, isDue: found.isDue };
}

function notesOnEnd(run: store.RunSummary): string[] {
  const { unseen, takenOverBy } = toRunView(run, undefined);
  return [
    ...unseen.map(({ message }) => message),
    ...(takenOverBy ? [`Its fork ${takenOverBy} has taken it over.`] : []),
  ];
}

async function addOwn(
  context: Context,
  run: store.RunSummary,
  found: { reasons: Reason[]; isDue: boolean },
  children: number,
): Promise<void> {
  const { db } = context.engine;
  const pause = await store.findPauseOfRun(db, run.key);
  const stopped = pause && reasonOfPause(context, run.id, pause);
  if (stopped && !found.reasons.some(({ message }) => message === stopped.message)) found.reasons.push(stopped);
  const allHolders = await store.listSlotHolders(db, run.key);
  if (allHolders) {
    const holders = await readable(context, allHolders);
    const whose =
      holders.length > 0 ? `, which ${holders.length === 1 ? 'run' : 'runs'} ${holders.join(', ')} must give up` : '';
    found.reasons.push({
      kind: 'slot',
      run: run.id,
      message: `Run ${run.id} is queued for a concurrency slot of ${run.workflow}${whose}.`,
    });
    return;
  }
  const totals = await store.totalTasks(db, run.key);
  found.isDue ||= totals.some(({ is_due }) => is_due);
  const own = pause
    ? totals.flatMap(whilePaused)
    : await Promise.all(totals.map((total) => afterPauses(db, run.key, total)));
  const reasons = own.flatMap((total) => reasonOf(run.id, total) ?? []);
  if (reasons.length === 0 && own.every(({ kind }) => kind === 'timer')) reasons.push(...backOffs(run.id, own));
  for (const reason of reasons)
    found.reasons.push(reason.kind === 'lock' ? await withHolders(context, reason) : reason);
  if (!totals.some(({ kind }) => kind === 'child')) return;
  for (const child of await store.listChildren(db, run.key, children, { isUnfinished: true }))
    if (mayRead(context, child.workflow)) await addOwn(context, child, found, 1);
}

/** The retry of a block or of a wait has only a timer, which names no step. */
function backOffs(run: string, timers: readonly store.TaskTotal[]): Reason[] {
  return timers.flatMap(({ delayed_until }) => {
    const until = delayed_until?.toISOString();
    return until
      ? { kind: 'back_off', run, until, message: `A step of run ${run} has failed, and is tried again at ${until}.` }
      : [];
  });
}

const canTimeOut = ({ kind }: store.TaskTotal): boolean => kind === 'signal' || kind === 'approval' || kind === 'lock';

/** A timeout is put off for past pauses only when it comes due, and its true time is told before that. */
async function afterPauses(db: store.Db, run: string, total: store.TaskTotal): Promise<store.TaskTotal> {
  if (!canTimeOut(total) || !total.due_at) return total;
  const { ms } = await pausedSinceCounted(db, { ...total, run }, new Date());
  return { ...total, due_at: new Date(total.due_at.getTime() + ms) };
}

/** The pause says all that there is to say of a step that it holds, and no timeout runs meanwhile. */
function whilePaused(total: store.TaskTotal): store.TaskTotal[] {
  const { kind, state } = total;
  if (canTimeOut(total)) return [{ ...total, due_at: null }];
  return state === 'ready' && kind !== 'yield' && kind !== 'rows' ? [] : [total];
}

function reasonOfPause(context: Context, run: string, { workflow, actor, reason, at }: store.WorkflowPause): Reason {
  const paused = { kind: 'workflow_pause', run, isStuck: true } as const;
  if (!mayRead(context, workflow)) return { ...paused, message: 'The workflow of a run above this one is paused.' };
  return {
    ...paused,
    subject: workflow,
    message: `${workflow} was paused by ${actor} at ${at.toISOString()}: ${reason}`,
  };
}

/** Those of these runs that the caller may know of. */
async function readable(context: Context, ids: readonly string[]): Promise<string[]> {
  return (await viewRuns(context.engine, ids)).flatMap(({ id, workflow }) => (mayRead(context, workflow) ? id : []));
}

async function addQueueFault({ broker }: Engine, { id: run }: store.RunSummary, reasons: Reason[]): Promise<void> {
  const fault = broker.isInRedis && (await whyNoBroker(broker));
  if (fault)
    reasons.push({ kind: 'no_queue', run, message: `${fault} No worker gets a step until Redis works again.` });
}

/** Only the oldest, which is the one that `--in-place` answers. */
async function addPause(context: Context, { root }: store.RunSummary, reasons: Reason[]): Promise<void> {
  const { db } = context.engine;
  const [pause] = await store.listPauses(db, root);
  if (!pause || (await readable(context, [pause.run_id])).length === 0) return;
  const isStuck = !(await store.listRunsWithTasks(db, root)).some(({ is_busy }) => is_busy);
  reasons.push({
    kind: 'pause',
    run: pause.run_id,
    step: pause.path ?? undefined,
    subject: idOfPause(pause),
    message: describePause(pause),
    isStuck,
  });
}

async function withHolders(context: Context, reason: Reason): Promise<Reason> {
  const { db, family } = context.engine;
  const holders = await store.listLockHolders(db, reason.subject ?? '');
  if (holders.length === 0) return reason;
  const isStuck = family !== undefined && !reason.until && holders.every(({ root }) => root !== family);
  const ids = await readable(
    context,
    holders.map(({ id }) => id),
  );
  const who = ids.length === 0 ? 'A run of another workflow' : `${ids.length === 1 ? 'Run' : 'Runs'} ${ids.join(', ')}`;
  return { ...reason, isStuck, message: `${reason.message} ${who} must give it up.` };
}

function reasonOf(
  run: string,
  { kind, state, path, wait, action, count, due_at, throttle, has_turn, crashes, is_batch }: store.TaskTotal,
): Reason | undefined {
  if ((kind === 'timer' && path === null) || kind === 'pause') return undefined;
  const step = path ?? undefined;
  const many = count > 1 ? `, for ${formatCount(count)} ${is_batch || kind === 'timer' ? 'batches' : 'items'},` : '';
  const who = path === null ? `Run ${run}` : `Step ${path}${many}`;
  const until = state === 'waiting' ? due_at?.toISOString() : undefined;
  const reason = (reasonKind: Reason['kind'], message: string, subject?: string): Reason => ({
    kind: reasonKind,
    run,
    step,
    count,
    subject,
    until,
    message: `${who} ${message}.`,
  });
  const deadline = until ? `, until ${until}` : '';

  if (kind === 'signal') return reason('signal', `waits for the signal "${wait}"${deadline}`, wait ?? '');
  if (kind === 'approval' && action === 'human.input')
    return { ...reason('approval', `waits for a person to answer "${wait}"${deadline}`, wait ?? ''), wantsText: true };
  if (kind === 'approval')
    return reason('approval', `waits for a person to approve${wait ? ` "${wait}"` : ''}${deadline}`, wait ?? '');
  if (kind === 'lock') return reason('lock', `waits for the lock "${wait}"${deadline}`, wait ?? '');
  if (kind === 'timer') return reason('batch', `waits for more items to fill its batch${deadline}`);
  if (kind === 'sleep') return reason('timer', `sleeps until ${until}`);
  if (kind === 'child') return reason('child', 'waits for a child run');
  if (wait !== null)
    return { ...reason('no_action', `waits for a worker that has the action ${action}`), until: undefined };
  if (state === 'waiting' && has_turn)
    return reason('throttle', `waits for its turn under the throttle "${throttle}", at ${until}`, throttle ?? '');
  if (state === 'waiting') return reason('back_off', `has failed, and is tried again at ${until}`);
  if (state === 'running') return reason('running', kind === 'rows' ? 'is going through its rows' : 'is running');
  if (crashes < SUSPECT_AFTER_CRASHES) return reason('queued', 'waits for a free worker');
  return reason(
    'queued',
    `was present at ${crashes} crashes of a worker, and waits for its turn among the steps that may be their cause`,
  );
}

async function addAbsences(
  { db, database }: Engine,
  { id: run, root }: store.RunSummary,
  reasons: Reason[],
): Promise<void> {
  const live = await store.listLiveProcesses(db, SILENT_MS);
  for (const { queue, path } of await store.listUnserved(db, SILENT_MS, 1, root)) {
    const { label, host, build } = routeOf(queue);
    const labelled = `${build ? ` of the build "${build}"` : ''}${label ? ` with the label "${label}"` : ''}`;
    const options = `${build ? ` --build ${build}` : ''}${label ? ` --label ${label}` : ''}`;
    const there = build ? ", in that build's workspace" : '';
    const alone = build
      ? `stepwell upgrade ${run}, or stop the process that has this data folder and start stepwell serve${options}${there}`
      : 'stepwell resume, or stepwell serve';
    const remedy = database.isEmbedded && (build || !label) ? alone : `stepwell serve worker${options}${there}`;
    const message =
      host === undefined || database.isEmbedded
        ? `No worker${labelled} is running, and ${path === null ? 'the run' : `step ${path}`} waits for one: ${remedy}`
        : `No worker${labelled} is running on the host of the shell steps before ${path}, which waits for that host.`;
    reasons.push({ kind: 'no_worker', run, step: path ?? undefined, subject: build, message });
  }
  if (!database.isEmbedded && !live.some(({ role }) => role === 'scheduler')) {
    reasons.push({
      kind: 'no_scheduler',
      run,
      message: 'No scheduler is running, so timers and recovery wait for one: stepwell serve scheduler',
    });
  }
}
