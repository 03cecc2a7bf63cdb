import { setTimeout as sleep } from 'node:timers/promises';
import type { BulkProgress, BulkReport } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import { isEmbedded, type Workspace } from '@stepwell/workspace';
import { type Visit, visit } from '../connection/visit.ts';
import { type Ending, EXIT, exit, tellNext } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { paint, print, say, setStatus } from '../output/terminal.ts';
import { finishEmbedded } from '../run/embedded.ts';
import { Follower, isOutage } from '../run/follower.ts';

const POLL_MS = 200;
const OUTAGE_PAUSE_MS = 1000;
/** After this long without progress, the user is told what it waits for. */
const STALL_MS = 5000;

const goOn = (id: string): string => `To go on with it: ${commandFor('bulk follow', id)}`;

/** Why nothing moves: the first run's own reason, a tick's obstacle, or the lack of a scheduler. */
async function explainStall(
  { client }: Visit,
  { underWay: [run], reached, obstacle }: BulkProgress,
): Promise<string | undefined> {
  if (run === undefined)
    return obstacle?.message ?? (reached === 0 ? 'It has not begun. It needs a scheduler.' : undefined);
  const [reason] = (await client.call('runs.why', { run })).reasons;
  return reason && reason.kind !== 'running' && reason.kind !== 'ended' ? `Run ${run}: ${reason.message}` : undefined;
}

/** Returns once it has ended or, where this command has the data folder to itself, once only a run can move it on. */
async function watch(stay: Visit, id: string): Promise<BulkProgress> {
  const told = new Set<string>();
  const tellOnce = (sentence: string | undefined): void => {
    if (sentence && told.size < told.add(sentence).size) say(sentence, paint('yellow', '!'));
  };
  for (let moved = { reached: -1, at: 0 }; ; await sleep(POLL_MS)) {
    try {
      const bulk = await stay.client.call(stay.isAlone ? 'bulks.advance' : 'bulks.get', { bulk: id });
      setStatus([`${id}: ${formatCount(bulk.reached)} of ${formatCount(bulk.total)}`]);
      if (bulk.status !== 'running' || (stay.isAlone && (bulk.underWay.length > 0 || bulk.obstacle?.run))) return bulk;
      if (bulk.reached !== moved.reached) moved = { reached: bulk.reached, at: performance.now() };
      if (performance.now() - moved.at < STALL_MS) continue;
      moved.at = performance.now();
      tellOnce(await explainStall(stay, bulk));
    } catch (error) {
      if (!isOutage(error)) throw error;
      tellOnce(`${error.message} The bulk action is stored, and is followed again once that is over.`);
      await sleep(OUTAGE_PAUSE_MS);
    }
  }
}

function watchOrLeave({ settings }: Workspace, id: string): Promise<BulkProgress> {
  const leave = (): never => {
    const stop = `No longer following. To stop it: ${commandFor('bulk stop', id)}`;
    return exit(tellNext({ code: EXIT.interrupted, next: [stop, goOn(id)] }));
  };
  process.on('SIGINT', leave);
  return visit(settings, (stay) => watch(stay, id)).finally(() => process.off('SIGINT', leave));
}

/** Follows a bulk action to its end. Without `serve`, a laptop executes its runs here, one after another. */
export async function followBulk(workspace: Workspace, id: string, { json }: { json?: boolean }): Promise<Ending> {
  const waiting = new Set<string>();
  for (
    let bulk = await watchOrLeave(workspace, id);
    bulk.status === 'running';
    bulk = await watchOrLeave(workspace, id)
  ) {
    if (bulk.obstacle?.run) {
      say(bulk.obstacle.message, paint('yellow', '!'));
      return { code: EXIT.waiting, next: [`To finish that run: ${commandFor('resume', bulk.obstacle.run)}`, goOn(id)] };
    }
    const fresh = bulk.underWay.filter((run) => !waiting.has(run));
    if (fresh.length === 0) return { code: EXIT.waiting, next: [`Its runs wait for something. ${goOn(id)}`] };
    for (const run of isEmbedded(workspace.settings) ? fresh : []) {
      const follower = new Follower(run, 'nothing', async (client) => {
        const {
          cursor,
          run: { workflow },
        } = await client.call('runs.updates', { run });
        return { cursor, headline: `Run ${run} of ${workflow}` };
      });
      const { code, isInterrupted } = await finishEmbedded(workspace, follower);
      if (isInterrupted) return { code: EXIT.interrupted, next: [goOn(id)] };
      if (code === EXIT.waiting) waiting.add(run);
    }
  }
  setStatus([]);
  const report = await visit(workspace.settings, ({ client }) => client.call('bulks.report', { bulk: id }));
  if (json) await print(`${stringifyExact(report)}\n`);
  return conclude(report, isEmbedded(workspace.settings));
}

const listCounts = (counts: Readonly<Record<string, number | undefined>>): string =>
  Object.entries(counts)
    .flatMap(([word, count]) => (count ? `${formatCount(count)} ${word}` : []))
    .join(', ');

export function describeReport({ id, status, stoppedBy, outcomes, statuses }: BulkReport): string {
  const how = status === 'stopped' ? `was stopped by ${stoppedBy}` : status === 'running' ? 'is running' : 'has ended';
  const runs = listCounts(statuses);
  return `${id} ${how}: ${listCounts(outcomes)}.${runs && ` Its runs are now: ${runs}.`}`;
}

function conclude(report: BulkReport, isLaptop: boolean): Ending {
  const { id, action, status, outcomes, statuses } = report;
  const { failed = 0, rejected = 0, cancelled = 0, queued = 0, running = 0, waiting = 0 } = statuses;
  // An upgrade is done once its runs have moved, whatever becomes of them.
  const isUnfinished = action !== 'upgrade' && queued + running + waiting > 0;
  const unwanted = action === 'upgrade' ? 0 : failed + rejected + (action === 'cancel' ? 0 : cancelled);
  const isAmiss = status === 'stopped' || outcomes.refused + unwanted > 0;
  say(describeReport(report), isAmiss ? paint('red', '✗') : isUnfinished ? paint('yellow', '!') : paint('green', '✓'));
  const cleanUp = `A run is cancelled once its "finally" steps have run${isLaptop ? ', which needs "serve" or "resume"' : ''}. `;
  const next = [
    ...(['refused', 'skipped'] as const).flatMap((outcome) =>
      outcomes[outcome] > 0
        ? `To see which were ${outcome}, and why: ${commandFor('bulk', id, '--outcome', outcome)}`
        : [],
    ),
    ...(failed > 0 ? [`To list those that failed: ${commandFor('runs', [], '--bulk', id, '--status', 'failed')}`] : []),
    ...(isUnfinished
      ? [
          `${action === 'cancel' ? cleanUp : ''}To see how those stand that have not ended: ${commandFor('runs', [], '--bulk', id)}`,
        ]
      : []),
  ];
  if (isAmiss) return { code: EXIT.failed, next };
  return { code: isUnfinished && action !== 'cancel' ? EXIT.waiting : EXIT.completed, next };
}
