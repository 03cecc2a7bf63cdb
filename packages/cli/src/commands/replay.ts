import { randomUUID } from 'node:crypto';
import { byFamily, type ReplayRequest, type RunView } from '@stepwell/ledger';
import { type Settings, Workspace } from '@stepwell/workspace';
import { newAsker } from '../connection/asker.ts';
import type { RunClient } from '../connection/client.ts';
import { collect, runPages } from '../connection/pages.ts';
import { hasDatabase, visit, visitRun } from '../connection/visit.ts';
import { isUsersMistake, UsageError, unknownRun, withNext } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { readAssignments } from '../options.ts';
import { again, commandFor } from '../output/command-line.ts';
import { renderPlan } from '../output/plan.ts';
import { print, say } from '../output/terminal.ts';
import { type FollowOptions, finish } from '../run/finish.ts';
import { loadDefinition } from '../run/request.ts';

interface ReplayOptions extends FollowOptions {
  readonly item?: readonly string[];
  readonly stage?: string;
  readonly cause?: string;
  readonly fanOut?: string;
  readonly set?: readonly string[];
  readonly with?: string;
  readonly rewind?: string;
  readonly inPlace?: boolean;
  readonly onward?: boolean;
  readonly itemsOnly?: boolean;
  readonly dryRun?: boolean;
  readonly plan?: string;
  readonly from?: string;
  readonly workflow?: string;
}

/** Every run of a bulk replay's family was left out, so there is none to follow. */
class LeftOut extends Error {}

const DONE: Ending = { code: EXIT.completed, next: [] };

export async function replay(settings: Settings, given: readonly string[], options: ReplayOptions): Promise<Ending> {
  const { workflow } = options;
  if (given.length > 0 === (workflow !== undefined))
    throw new UsageError('Name the runs to replay, or give --workflow for all of its failed runs.');
  const workspace = new Workspace(settings);
  const request = await toRequest(workspace, options);
  const families = await chooseFamilies(settings, given, options);
  if (families.length === 0) say(`${workflow} has no failed run to replay.`);
  if (families.length > 1 && (options.set ?? options.plan))
    throw new UsageError(`${options.set ? '--set' : '--plan'} is for one run, with its parents and children.`);

  // One family's refusal does not stop the others. The exit code is the first that is not 0.
  const endings: Ending[] = [];
  for (const [id = '', ...others] of families) {
    if (!hasDatabase(settings)) unknownRun(id);
    const act = options.dryRun ? showPlan : options.from === undefined ? reopen : fork;
    const ending = await act(workspace, id, { ...request, others }, options).catch((error): Ending => {
      if (error instanceof LeftOut) return DONE;
      if (families.length === 1 || !isUsersMistake(error)) throw withPlanAsNext(error);
      say(`${id}: ${error.message}`);
      return { code: EXIT.usage, next: [`To see how it stands: ${commandFor('show', id)}`] };
    });
    endings.push(ending);
    if (ending.isInterrupted) break;
  }
  const { code = EXIT.completed } = endings.find((ending) => ending.code !== EXIT.completed) ?? {};
  return { code, next: endings.flatMap(({ next }) => (families.length === 1 ? next : next.slice(0, 1))) };
}

function withPlanAsNext(error: Error): Error {
  const offersOnward = isUsersMistake(error) && error.message.includes('With --onward');
  return offersOnward
    ? withNext(error, 'To see what that would run', again({ adding: ['--onward', '--dry-run'] }))
    : error;
}

async function toRequest(workspace: Workspace, options: ReplayOptions): Promise<ReplayRequest> {
  const { item: items, stage, cause, fanOut, set, rewind, inPlace: isInPlace, onward, itemsOnly, plan } = options;
  if (set && items?.length !== 1) throw new UsageError('--set corrects one item: name it with --item.');
  return {
    filter: { items, stage, cause, fanOut },
    setJson: set && readAssignments(set),
    definition: options.with === undefined ? undefined : await loadDefinition(workspace, options.with),
    mode: onward ? 'onward' : itemsOnly ? 'itemsOnly' : undefined,
    isBulk: options.workflow !== undefined || undefined,
    rewind,
    isInPlace,
    plan,
  };
}

/** The ids of the chosen runs, those of one family together. A fork is of one run alone. */
async function chooseFamilies(
  settings: Settings,
  given: readonly string[],
  options: ReplayOptions,
): Promise<string[][]> {
  const { workflow, from } = options;
  const ids = [...new Set(given)];
  if (!hasDatabase(settings) || ids.length === 1) return ids.map((id) => [id]);
  return visit(settings, async ({ client }) => {
    const found =
      workflow === undefined ? await Promise.all(ids.map((id) => client.find(id))) : await failedRuns(client, workflow);
    const runs = found.filter((run) => run !== undefined);
    const forked = runs.filter(({ parent }) => workflow === undefined || parent === null).map((run) => [run]);
    const unknown = ids.filter((_, at) => !found[at]).map((id) => [id]);
    return [...unknown, ...(from === undefined ? byFamily(runs) : forked).map((family) => family.map(({ id }) => id))];
  });
}

async function failedRuns(client: RunClient, workflow: string): Promise<RunView[]> {
  const failed = (await collect(runPages(client, { workflow, status: 'failed' }))).reverse();
  for (const { id, takenOverBy } of failed)
    if (takenOverBy) say(`Run ${id} is left out: its fork ${takenOverBy} has taken it over.`);
  return failed.filter(({ takenOverBy }) => !takenOverBy);
}

function showPlan(
  { settings }: Workspace,
  id: string,
  request: ReplayRequest,
  options: ReplayOptions,
): Promise<Ending> {
  return visitRun(settings, id, async ({ client }) => {
    const plan = await client.planReplay(id, newAsker(settings), request);
    await print(options.json ? `${JSON.stringify(plan)}\n` : renderPlan(plan));
    if (plan.obstacle) throw new UsageError(plan.obstacle);
    const tied =
      options.workflow === undefined &&
      again({ without: ['plan'], dropping: ['--dry-run'], adding: ['--plan', plan.id] });
    return { ...DONE, next: tied ? [`To run this, and no more: ${tied}`] : [] };
  });
}

function fork(
  workspace: Workspace,
  id: string,
  { definition }: ReplayRequest,
  options: ReplayOptions,
): Promise<Ending> {
  const { from = '' } = options;
  const [asker, newId] = [newAsker(workspace.settings), randomUUID()];
  return finish(workspace, newId, options, async (client) => {
    const { workflow } = await client.run(id);
    await client.fork(id, asker, from, newId, definition);
    return { isNotable: true, headline: `Run ${newId} of ${workflow}, from step ${from} of run ${id}` };
  });
}

async function reopen(
  workspace: Workspace,
  id: string,
  request: ReplayRequest,
  options: ReplayOptions,
): Promise<Ending> {
  const asker = newAsker(workspace.settings);
  const reopenedAt = new Date().toISOString();
  const begun = async (client: RunClient, top: { id: string; cursor: number | null }) => {
    const { run, cursor } = await client.updates(top.id, null, 0);
    const reason = top.id === id ? '' : `, for its child ${id}`;
    const headline = `Replaying run ${top.id} of ${run.workflow}${reason}`;
    return { id: top.id, cursor: top.cursor ?? cursor, reopenedAt, isNotable: true, headline };
  };
  const further: Parameters<typeof begun>[1][] = [];
  let ending = await finish(workspace, id, options, async (client) => {
    const { reopened, plan } = await client.replay(id, asker, { ...request, ageMs: performance.now() });
    for (const sentence of plan?.leftBehind ?? []) say(sentence);
    const [first, ...rest] = reopened;
    if (!first) throw new LeftOut();
    further.push(...rest);
    return begun(client, first);
  });
  for (const top of further) {
    if (ending.isInterrupted) break;
    const next = await finish(workspace, top.id, options, (client) => begun(client, top));
    if (ending.code === EXIT.completed) ending = next;
  }
  return ending;
}
