import { parentsFirst, type RunView } from '@stepwell/contract';
import { type Settings, Workspace } from '@stepwell/workspace';
import { ask, NOTHING, tellAndFollow } from '../bulk/begin.ts';
import { type BulkOptions, type FilterOptions, readChosen, readPace } from '../bulk/options.ts';
import { hasDatabase, type Visit, visitRun } from '../connection/visit.ts';
import { EXIT, type Outcome } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import { checkWorkflow } from './replay-selection.ts';

/** Long enough for the run's actions to stop, but not for a slow `finally`. */
const PATIENCE_MS = 3000;

interface CancelOptions extends FilterOptions, BulkOptions {
  readonly reason?: string;
}

export async function cancel(settings: Settings, ids: readonly string[], options: CancelOptions): Promise<Outcome> {
  const [filter, { reason }] = [readChosen('cancel', ids, options), options];
  if (!filter) return cancelNamed(settings, ids, reason);
  const [workspace, pace] = [new Workspace(settings), readPace(options)];
  const begun = hasDatabase(settings)
    ? await ask(workspace, (client, call) => client.call('bulks.cancel', { filter, reason, ...pace }, call))
    : NOTHING;
  if (begun.count === 0) await checkWorkflow(workspace, filter.workflow);
  return tellAndFollow(workspace, 'cancel', begun, options);
}

function cancelNamed(settings: Settings, ids: readonly string[], reason: string | undefined): Promise<number> {
  return visitRun(settings, ids[0] ?? '', async (stay) => {
    const runs: RunView[] = [];
    for (const id of new Set(ids)) runs.push(await stay.client.call('runs.summary', { run: id }));
    for (const { id, finishedAt } of parentsFirst(runs))
      if (!finishedAt) await stay.client.json('runs.cancel', { run: id, reason });
    const giveUpAt = performance.now() + (stay.isAlone ? 0 : PATIENCE_MS);
    for (const before of runs) say(await describe(stay, before, Math.max(Math.round(giveUpAt - performance.now()), 0)));
    return EXIT.completed;
  });
}

async function describe(
  { client, isAlone }: Visit,
  { id, finishedAt, status }: RunView,
  waitMs: number,
): Promise<string> {
  if (finishedAt) return `Run ${id} had already ended: it is ${status}.`;
  const run = await client.call('runs.summary', { run: id, wait: waitMs / 1000 });
  if (run.finishedAt) return `Run ${id} is ${run.status}.`;
  const { reasons } = await client.call('runs.why', { run: id });
  const paused = reasons.find(({ kind }) => kind === 'workflow_pause');
  if (paused) return `Run ${id} is being cancelled, and any "finally" steps wait for a pause to end. ${paused.message}`;
  const pause = reasons.find(({ kind, isStuck }) => kind === 'pause' && isStuck);
  if (pause) {
    const command = commandFor('replay', id, '--in-place', '--plan', pause.subject ?? '');
    return `${pause.message}\nRun ${id} is cancelled once that "finally" has ended, or has timed out in ten minutes. To finish it: ${command}`;
  }
  if (isAlone) return `Run ${id} is cancelled once its "finally" steps have run: ${commandFor('resume', id)}`;
  return `Run ${id} is being cancelled: it ends when its running steps have stopped and its "finally" steps have run.`;
}
