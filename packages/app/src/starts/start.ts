// Every caller's start comes through here, so that an id or an idempotency key means the same for all of them.
import { createHash, randomUUID } from 'node:crypto';
import type { ErrorCode, RunView, RunWithValues } from '@stepwell/contract';
import {
  type Definition,
  type Engine,
  type RunOptions,
  type StartOptions,
  shownInputs,
  submitRuns,
} from '@stepwell/engine';
import { decode, encode, type ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError, type Program } from '@stepwell/language';
import type { RunSummary } from '@stepwell/store';
import { SENDER } from '../access/callers.ts';
import { mayRead, requireWorkflow } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { Conflict, Problem } from '../errors.ts';
import { Endings } from '../runs/endings.ts';
import { answerWith, findRuns, readValues, viewRuns } from '../runs/find.ts';
import { toRunView } from '../runs/views.ts';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;

export interface Start extends Omit<StartOptions, 'traceparent' | 'origin'> {
  readonly inputs?: ValueMap;
  readonly id?: string;
}

type Submission = Start & { readonly id: string; readonly inputs: ValueMap };

interface Started {
  readonly run: RunView;
  readonly isNew: boolean;
}

const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

function fingerprintOf(inputs: ValueMap, { ref, debug = false, force, cwd }: Omit<StartOptions, 'attributes'>): string {
  return digest(encode(inputs), ref, debug, force, cwd);
}

function secondsToRetry({ status, error }: RunView): number | undefined {
  return status === 'rejected' && error?.retryAt
    ? Math.ceil((Date.parse(error.retryAt) - Date.now()) / 1000)
    : undefined;
}

/** The ids that an idempotency key stands for. Once the wait that a limit asked for is over, the key gets a new try. */
async function idsFor(context: Context, scopes: readonly (string | number)[][], tries = 0): Promise<string[]> {
  const { engine, idempotencyKey } = context;
  if (idempotencyKey === undefined || scopes.length === 0) return scopes.map(() => randomUUID());
  const ids = scopes.map((scope) => digest(idempotencyKey, scope, tries));
  const spent = new Set(
    (await viewRuns(engine, ids)).flatMap((run) => ((secondsToRetry(run) ?? 1) <= 0 ? run.id : [])),
  );
  const next = await idsFor(
    context,
    scopes.filter((_, at) => spent.has(ids[at] as string)),
    tries + 1,
  );
  return ids.map((id) => (spent.has(id) ? (next.shift() as string) : id));
}

export async function idFor(context: Context, ...scope: string[]): Promise<string> {
  return (await idsFor(context, [scope]))[0] as string;
}

/** The inputs as the run gets them, by name. Undefined where the workflow refuses them. */
function checkedInputs({ limits }: Engine, program: Program, given: ValueMap): ValueMap | undefined {
  try {
    return sorted(checkInputs(program, given, limits));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

const sorted = (inputs: ValueMap): ValueMap => new Map([...inputs].sort(([a], [b]) => (a < b ? -1 : 1)));

/**
 * Defaults may be spelt out or not, and inputs may come in any order. A masked input is stored as a mask, so only a
 * fingerprint can show that it differs, and a run that a trigger or a parent started has none.
 */
async function isRepeat(engine: Engine, run: RunSummary, { program }: Definition, start: Submission): Promise<boolean> {
  const options: RunOptions = JSON.parse(run.options);
  if (run.workflow !== program.name) return false;
  if (options.fingerprint === start.fingerprint) return true;
  if (options.hasMaskedInputs && options.fingerprint) return options.fingerprint === fingerprintOf(start.inputs, start);
  const inputs = checkedInputs(engine, program, start.inputs);
  const stored = sorted(decode((await readValues(engine, run.id)).inputs) as ValueMap);
  return inputs !== undefined && fingerprintOf(shownInputs(program, inputs), start) === fingerprintOf(stored, options);
}

/** What a run keeps of the request that starts it. */
export const sourceOf = ({ headers, caller }: Context) => ({
  traceparent: TRACEPARENT.exec(headers.traceparent ?? '')?.[0],
  lineage: caller === SENDER ? undefined : { starters: [caller.name] },
  startedBy: caller.name,
});

async function toSubmissions(
  context: Context,
  definition: Definition,
  starts: readonly Start[],
): Promise<Submission[]> {
  const { engine } = context;
  requireWorkflow(context.scope, definition.program.name);
  const source = sourceOf(context);
  const madeIds = await idsFor(
    context,
    starts.flatMap(({ id }, at) => (id === undefined ? [[definition.program.name, at]] : [])),
  );
  const { program } = definition;
  const contentOf = (inputs: ValueMap) =>
    (program.maskedInputs?.length && checkedInputs(engine, program, inputs)) || inputs;
  return starts.map(({ id, inputs = new Map(), ref, debug = false, cwd, force, fingerprint, attributes }) => ({
    ...{ id: id ?? (madeIds.shift() as string), inputs, ref, debug, cwd, force, ...source },
    attributes,
    fingerprint: fingerprint ?? fingerprintOf(contentOf(inputs), { ref, debug, force, cwd }),
  }));
}

/** The stored run of each submission, if there is one. It throws where that is not a repeat. */
async function findChecked(
  context: Context,
  definition: Definition,
  submissions: readonly Submission[],
): Promise<(RunSummary | undefined)[]> {
  const { engine } = context;
  const runs = await findRuns(
    engine,
    submissions.map(({ id }) => id),
  );
  for (const [at, run] of runs.entries()) {
    if (!run || (await isRepeat(engine, run, definition, submissions[at] as Submission))) continue;
    if (!mayRead(context, run.workflow)) throw new Conflict(`The id "${run.id}" is taken.`);
    const other =
      run.workflow === definition.program.name ? 'was started with other content' : `is a run of ${run.workflow}`;
    throw new Conflict(`The id or Idempotency-Key is that of run ${run.id}, which ${other}.`);
  }
  return runs;
}

/** Stores all of the runs or none. A repeat gives the same runs, whatever its attributes, and the same id or key with other content is refused. */
export async function startRuns(
  context: Context,
  definition: Definition,
  starts: readonly Start[],
): Promise<Started[]> {
  const { engine } = context;
  const submissions = await toSubmissions(context, definition, starts);
  // A batch with a conflict stores nothing. A lone run with a known id stores nothing anyway.
  if (starts.length > 1) await findChecked(context, definition, submissions);
  const areNew = await submitRuns(engine, definition, submissions);
  return (await findChecked(context, definition, submissions)).map((run, at) => ({
    run: toRunView(run as RunSummary, engine.traceUrl),
    isNew: areNew[at] === true,
  }));
}

/** Starts one run, and gives it with its values once it has ended or `seconds` are over. Where a limit rejects it, the request is refused. */
export async function startAndAnswer(
  context: Context,
  definition: Definition,
  start: Start,
  seconds: number,
): Promise<RunWithValues> {
  const { engine, reply, signal } = context;
  const submissions = await toSubmissions(context, definition, [start]);
  const { id } = submissions[0] as Submission;
  const endings = seconds > 0 ? new Endings(engine, [id]) : undefined;
  const answer = async (isNew: boolean): Promise<RunWithValues> => {
    context.releaseBody();
    await endings?.wait(seconds * 1000, signal, isNew);
    const run = await answerWith(context, id, endings?.answer);
    checkAdmitted(run);
    return run;
  };
  try {
    const [isNew = false] = await submitRuns(engine, definition, submissions);
    if (!isNew) {
      await findChecked(context, definition, submissions);
      reply.status = 200;
    }
    // It returns before the wait begins, so that the inputs are not kept in memory meanwhile.
    return answer(isNew).finally(() => endings?.close());
  } catch (error) {
    endings?.close();
    throw error;
  }
}

/** Starts one run. Where a limit rejects it, the request is refused. */
export async function startRun(context: Context, definition: Definition, start: Start): Promise<Started> {
  const [started] = (await startRuns(context, definition, [start])) as [Started];
  checkAdmitted(started.run);
  return started;
}

export function checkAdmitted(run: RunView): void {
  const { status, error, id } = run;
  if (status !== 'rejected' || !error) return;
  const seconds = secondsToRetry(run);
  const details = seconds === undefined ? { status: 403 } : { retryAfterSeconds: Math.max(seconds, 0), status: 429 };
  throw new Problem(error.code as ErrorCode, error.message, { ...details, run: id });
}
