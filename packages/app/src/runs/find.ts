import type { RunView, RunWithValues } from '@stepwell/contract';
import { type Engine, isRunId } from '@stepwell/engine';
import { RawJson } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { noSuchRun } from '../errors.ts';
import { awaitEnds } from './endings.ts';
import { toRunView } from './views.ts';

/** For each id its run, if there is one. */
export async function findRuns({ db }: Engine, ids: readonly string[]): Promise<(store.RunSummary | undefined)[]> {
  const byId = new Map((await store.findRunSummaries(db, ids.filter(isRunId))).map((run) => [run.id, run]));
  return ids.map((id) => byId.get(id));
}

export async function findRun({ db }: Engine, id: string): Promise<store.RunSummary | undefined> {
  return isRunId(id) ? store.findRunSummary(db, id) : undefined;
}

export async function getRun(engine: Engine, id: string): Promise<store.RunSummary> {
  return (await findRun(engine, id)) ?? noSuchRun(id);
}

export async function getRuns(engine: Engine, ids: readonly string[]): Promise<store.RunSummary[]> {
  return (await findRuns(engine, ids)).map((run, at) => run ?? noSuchRun(ids[at] as string));
}

/** Those of the runs that exist. */
export async function viewRuns(engine: Engine, ids: readonly string[]): Promise<RunView[]> {
  return (await findRuns(engine, ids)).flatMap((run) => (run ? toRunView(run, engine.traceUrl) : []));
}

/** The runs once all have ended, or as they are when the time is over or the caller has left. */
export async function awaitRuns(context: Context, ids: readonly string[], seconds = 0): Promise<RunView[]> {
  const { engine, signal } = context;
  context.releaseBody();
  if (ids.every(isRunId)) await awaitEnds(engine, ids, seconds * 1000, signal);
  return (await getRuns(engine, ids)).map((run) => toRunView(run, engine.traceUrl));
}

export async function awaitRun(context: Context, id: string, seconds = 0): Promise<RunView> {
  return (await awaitRuns(context, [id], seconds))[0] as RunView;
}

export async function readValues({ db }: Engine, id: string): Promise<store.RunValues> {
  return (await store.readRunValues(db, id)) ?? noSuchRun(id);
}

export function withValues(
  { id, workflow, status, ...rest }: RunView,
  { inputs, output }: store.RunValues,
): RunWithValues {
  return {
    id,
    workflow,
    status,
    inputs: new RawJson(inputs),
    output: new RawJson(status === 'completed' ? output : null),
    ...rest,
  };
}

/** The answer of most operations on a run: the run with its inputs and its output. */
export async function answerRun(context: Context, id: string, seconds = 0): Promise<RunWithValues> {
  context.releaseBody();
  if (!isRunId(id)) noSuchRun(id);
  await awaitEnds(context.engine, [id], seconds * 1000, context.signal);
  return answerWith(context, id);
}

/** The same without a wait. `known` saves the read. */
export async function answerWith(
  { engine, reply }: Context,
  id: string,
  known?: store.RunAnswer,
): Promise<RunWithValues> {
  if (reply.status === 201) reply.headers.location = `/api/v1/runs/${encodeURIComponent(id)}`;
  const run = known ?? (await store.findRunAnswer(engine.db, id)) ?? noSuchRun(id);
  const { inputs, output } = run;
  return withValues(
    toRunView(run, engine.traceUrl),
    inputs === null ? await readValues(engine, id) : { inputs, output },
  );
}

/** The answer of an operation on many runs. One that has no entry in `errors` does not exist. */
export function outcomesOf(ids: readonly string[], errors: ReadonlyMap<string, string | null>) {
  return {
    data: ids.map((id) => ({ id, error: errors.has(id) ? (errors.get(id) ?? null) : `There is no run "${id}".` })),
  };
}
