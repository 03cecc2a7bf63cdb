import { randomUUID } from 'node:crypto';
import type { ReplayPlan } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import { unlessRejected } from '@stepwell/sdk/errors';
import { type Settings, Workspace } from '@stepwell/workspace';
import { ask, NOTHING, tellAndFollow } from '../bulk/begin.ts';
import { type Filter, readChosen, readPace } from '../bulk/options.ts';
import { planReplay, type ReplayInput, reopenRuns } from '../connection/calls.ts';
import { hasDatabase, visitRun } from '../connection/visit.ts';
import { isUsersMistake, kindOf, UsageError, unknownRun, withNext } from '../errors.ts';
import { type Ending, EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { renderPlan } from '../output/plan.ts';
import { print, say } from '../output/terminal.ts';
import { finish } from '../run/finish.ts';
import { tryPlan } from '../run/replay-hints.ts';
import { type ReplayOptions, replayAgain, toInput } from './replay-options.ts';
import { checkWorkflow, chooseFamilies } from './replay-selection.ts';

/** Every chosen run of a family was left out, so there is none to follow. */
class LeftOut extends Error {}

/** Later effects need a choice between onward and the items alone. */
class NeedsChoice extends UsageError {}

const DONE: Ending = { code: EXIT.completed, next: [] };

export async function replay(settings: Settings, given: readonly string[], options: ReplayOptions): Promise<Ending> {
  const filter = readChosen('replay', given, options);
  const workspace = new Workspace(settings);
  const input = { ...(await toInput(workspace, options)), bulk: filter !== undefined };
  if (filter && !options.dryRun) return replayChosen(workspace, filter, input, options);
  const families = await chooseFamilies(settings, given, filter, options);
  if (filter && families.length === 0) {
    await checkWorkflow(workspace, filter.workflow);
    say('There is no run to replay.');
  }
  if (families.length > 1 && (options.set ?? options.plan))
    throw new UsageError(`${options.set ? '--set' : '--plan'} is for one run, with its parents and children.`);

  // One family's refusal does not stop the others. The exit code is the first that is not 0.
  const endings: Ending[] = [];
  for (const [id = '', ...others] of families) {
    if (!hasDatabase(settings)) unknownRun(id);
    const family = families.length > 1 && !filter ? [id, ...others] : undefined;
    const act = options.dryRun ? showPlan : options.from === undefined ? reopen : fork;
    const ending = await act(workspace, { ...input, run: id, others }, options, family).catch((error): Ending => {
      if (error instanceof LeftOut) return DONE;
      if (error instanceof NeedsChoice)
        withNext(error, 'To see what that would run', replayAgain(options, ['--onward', '--dry-run'], family));
      if (families.length === 1 || !isUsersMistake(error)) throw error;
      say(`${id}: ${error.message}`);
      return { code: EXIT.usage, next: [error.next ?? `To see how it stands: ${commandFor('show', id)}`] };
    });
    endings.push(ending);
    if (ending.isInterrupted) break;
  }
  const { code = EXIT.completed } = endings.find((ending) => ending.code !== EXIT.completed) ?? {};
  const next = endings.flatMap((ending) => (families.length === 1 ? ending.next : ending.next.slice(0, 1)));
  return { code, next: [...new Set(next)] };
}

async function replayChosen(
  workspace: Workspace,
  filter: Filter,
  { set, plan, bulk: _, ...choices }: Omit<ReplayInput, 'run'>,
  options: ReplayOptions,
): Promise<Ending> {
  if (set ?? plan) throw new UsageError(`${set ? '--set' : '--plan'} is for one run, with its parents and children.`);
  const input = { ...choices, ...readPace(options), filter, from: options.from };
  const begun = hasDatabase(workspace.settings)
    ? await ask(workspace, (client, call) => client.call('bulks.replay', input, call))
    : NOTHING;
  if (begun.count === 0) await checkWorkflow(workspace, filter.workflow);
  return tellAndFollow(workspace, 'replay', begun, options);
}

function showPlan(
  { settings }: Workspace,
  input: ReplayInput,
  options: ReplayOptions,
  family?: readonly string[],
): Promise<Ending> {
  return visitRun(settings, input.run, async ({ client }) => {
    const plan = await planReplay(client, input);
    await print(options.json ? `${JSON.stringify(plan)}\n` : renderPlan(plan));
    if (plan.obstacle) throw new NeedsChoice(plan.obstacle);
    const tied = !input.bulk && replayAgain(options, ['--plan', plan.id], family);
    return { ...DONE, next: tied ? [`To run this, and no more: ${tied}`] : [] };
  });
}

function fork(workspace: Workspace, { run: id, source, file }: ReplayInput, options: ReplayOptions): Promise<Ending> {
  const { from = '' } = options;
  const newId = randomUUID();
  return finish(workspace, newId, options, async (client) => {
    const { workflow } = await client.call('runs.summary', { run: id });
    await client
      .json('runs.replay', { run: id, from, id: newId, source, file }, { idempotencyKey: newId })
      .catch(unlessRejected);
    return { isNotable: true, headline: `Run ${newId} of ${workflow}, from step ${from} of run ${id}` };
  });
}

async function reopen(workspace: Workspace, input: ReplayInput, options: ReplayOptions): Promise<Ending> {
  const [id, idempotencyKey] = [input.run, randomUUID()];
  const chosen = [id, ...(input.others ?? [])];
  let plan: ReplayPlan | null = null;
  const reopenedAt = new Date().toISOString();
  const begun = async (client: Client, top: { id: string; cursor: number | null }) => {
    const { run, cursor } = await client.call('runs.updates', { run: top.id });
    const child = childBehind(top.id, chosen, plan);
    const reason = child === undefined ? '' : `, for its child ${child}`;
    const headline = `Replaying run ${top.id} of ${run.workflow}${reason}`;
    return { id: top.id, cursor: top.cursor ?? cursor, reopenedAt, isNotable: true, headline };
  };
  const further: Parameters<typeof begun>[1][] = [];
  let ending = await finish(workspace, id, options, async (client) => {
    const replayed = await reopenRuns(client, { ...input, ageMs: performance.now() }, idempotencyKey).catch(
      async (error) => {
        const mayNeedChoice = kindOf(error) === 'refused' && !input.onward && !input.itemsOnly;
        const obstacle = mayNeedChoice && (await tryPlan(client, input))?.obstacle;
        throw obstacle ? new NeedsChoice(obstacle) : error;
      },
    );
    plan = replayed.plan;
    for (const sentence of plan?.leftBehind ?? []) say(sentence);
    const [first, ...rest] = replayed.reopened;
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

/** A chosen run for whose sake `top` goes on, where that was not chosen itself. One that is left out is not in the plan. */
function childBehind(top: string, chosen: readonly string[], plan: ReplayPlan | null): string | undefined {
  if (chosen.includes(top)) return undefined;
  if (chosen.length === 1) return chosen[0];
  const below = new Set([top]);
  for (const { id, parent } of plan?.runs ?? []) if (parent !== null && below.has(parent)) below.add(id);
  return chosen.find((id) => below.has(id));
}
