import {
  admit,
  type Delivery,
  grantLocks,
  listAbandoned,
  listDue,
  listIdleKeys,
  listReady,
  listUntoldGrants,
  markLateRuns,
  readmitLockRequests,
  redeliver,
  releaseHeld,
} from '@stepwell/store';
import { TIMER_HORIZON_MS } from '../checkpoint/checkpointer.ts';
import type { Engine } from '../engine.ts';

const PAGE = 1000;
const FIRST_PAGE = 16;
/** A younger task's job may still be on its way to the broker. */
const JOB_GRACE_MS = 1500;

// Each of these is safe for any number of processes to do at once: the last word is a checkpoint's or one statement's.

export async function wakeDueTasks({ db, checkpointer, family }: Engine): Promise<void> {
  for (let isBehind = true; isBehind; ) {
    const due = await listDue(db, TIMER_HORIZON_MS, PAGE, family);
    await checkpointer.wakeWhenDue(due);
    isBehind = due.length === PAGE && due.some(({ in_ms }) => in_ms <= 0);
  }
}

/**
 * Adds the jobs that the broker lacks. It looks only at the tasks that are next in line, and further only while it finds
 * gaps, so a long backlog costs nothing: a lost job further back is found when its turn comes.
 */
export async function addLostJobs({ db, broker, family }: Engine, graceMs = JOB_GRACE_MS): Promise<void> {
  for (let size = FIRST_PAGE, added = 1; added > 0; size = Math.min(size * 4, PAGE)) {
    const ready = await listReady(db, graceMs, size, family);
    const lost = await withRoom(broker, ready.length > 0 ? await broker.lacking(ready) : []);
    const deliveries = lost.length > 0 ? await redeliver(db, lost) : [];
    await broker.feed(deliveries, 'usual');
    added = ready.length < size ? 0 : deliveries.length;
  }
}

/** A task that lacks a job because its window is full keeps its place in the backlog. */
async function withRoom(broker: Engine['broker'], lost: readonly Delivery[]): Promise<Delivery[]> {
  const fitting: Delivery[] = [];
  for (const one of lost) if (await broker.window.take(one.queue, one.priority, 1)) fitting.push(one);
  return fitting;
}

/** Moves on the tasks of workers that are no longer registered. */
export async function recoverTasks({ db, checkpointer }: Engine, family: string | undefined): Promise<void> {
  for (let count = PAGE; count === PAGE; ) {
    const claims = await listAbandoned(db, PAGE, family);
    await Promise.all(
      claims.map((claim) => checkpointer.record({ ...claim, kind: 'report', report: { kind: 'lost', isCrash: true } })),
    );
    count = claims.length;
  }
}

/** Fills concurrency slots that were freed outside a checkpoint. */
export async function fillSlots({ db, broker, family }: Engine): Promise<void> {
  const keys = await listIdleKeys(db, 'slots', PAGE, family);
  if (keys.length > 0)
    await broker.add(await db.transaction().execute((transaction) => admit(transaction, keys, [], family)));
}

/** Gives out locks that were freed outside a checkpoint, and tells the runs whose news was lost. */
export async function fillLocks({ db, checkpointer, family }: Engine): Promise<void> {
  await readmitLockRequests(db);
  const keys = await listIdleKeys(db, 'locks', PAGE, family);
  if (keys.length > 0)
    await db
      .transaction()
      .execute((transaction) => grantLocks(transaction, { requests: [], releases: [], keys }, family));
  await checkpointer.tellGrants(await listUntoldGrants(db, PAGE, family));
}

/** Lets the tasks go on that were held by a pause which has ended. */
export async function releaseUnpaused({ db, broker }: Engine): Promise<void> {
  for (let count = PAGE; count >= PAGE; ) {
    const released = await releaseHeld(db, PAGE);
    await broker.add(released.filter(({ state }) => state === 'ready'));
    count = released.length;
  }
}

export async function announceLateRuns({ db, notices }: Engine): Promise<void> {
  while ((await markLateRuns(db, PAGE)) > 0) await notices.send(['events']);
}
