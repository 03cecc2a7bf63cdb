// Every caller's start comes through here, so that an id or an idempotency key means the same for all of them.
import { createHash, randomUUID } from 'node:crypto';
import type { ErrorCode, RunView } from '@stepwell/contract';
import { type Definition, type RunOptions, type StartOptions, submitRuns } from '@stepwell/engine';
import { encode, type ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError } from '@stepwell/language';
import type { RunSummary } from '@stepwell/store';
import { SENDER } from '../access/callers.ts';
import type { Context } from '../context.ts';
import { Conflict, Problem } from '../errors.ts';
import { findRuns, readValues, viewRuns } from '../runs/find.ts';
import { toRunView } from '../runs/views.ts';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;

export interface Start extends Omit<StartOptions, 'traceparent' | 'origin'> {
  readonly inputs?: ValueMap;
  readonly id?: string;
}

interface Started {
  readonly run: RunView;
  readonly isNew: boolean;
}

const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

function fingerprintOf(inputsJson: string, { ref, debug = false, force, cwd }: StartOptions): string {
  return digest(inputsJson, ref, debug, force, cwd);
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

/** A run that a trigger or a parent started has no fingerprint, so where that does not match, its stored inputs decide. */
async function isRepeat({ engine }: Context, run: RunSummary, { program }: Definition, start: Start): Promise<boolean> {
  const options: RunOptions = JSON.parse(run.options);
  if (run.workflow !== program.name) return false;
  if (options.fingerprint === start.fingerprint) return true;
  try {
    const inputs = encode(checkInputs(program, start.inputs ?? new Map(), engine.limits));
    return fingerprintOf(inputs, start) === fingerprintOf((await readValues(engine, run.id)).inputs, options);
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Stores all of the runs or none. A repeat gives the same runs, and the same id or key with other content is refused. */
export async function startRuns(
  context: Context,
  definition: Definition,
  starts: readonly Start[],
): Promise<Started[]> {
  const { engine, headers, caller } = context;
  const traceparent = TRACEPARENT.exec(headers.traceparent ?? '')?.[0];
  const lineage = caller === SENDER ? undefined : { starters: [caller.name] };
  const madeIds = await idsFor(
    context,
    starts.flatMap(({ id }, at) => (id === undefined ? [[definition.program.name, at]] : [])),
  );
  const submissions = starts.map(({ id, inputs = new Map(), ref, debug = false, cwd, force, fingerprint }) => ({
    ...{ id: id ?? (madeIds.shift() as string), inputs, ref, debug, cwd, force, traceparent, lineage },
    fingerprint: fingerprint ?? fingerprintOf(encode(inputs), { ref, debug, force, cwd }),
  }));
  const findChecked = async (): Promise<(RunSummary | undefined)[]> => {
    const runs = await findRuns(
      engine,
      submissions.map(({ id }) => id),
    );
    for (const [at, run] of runs.entries()) {
      if (!run || (await isRepeat(context, run, definition, submissions[at] as Start))) continue;
      const other =
        run.workflow === definition.program.name ? 'was started with other content' : `is a run of ${run.workflow}`;
      throw new Conflict(`The id or Idempotency-Key is that of run ${run.id}, which ${other}.`);
    }
    return runs;
  };
  // A batch with a conflict stores nothing. A lone run with a known id stores nothing anyway.
  if (starts.length > 1) await findChecked();
  const areNew = await submitRuns(engine, definition, submissions);
  return (await findChecked()).map((run, at) => ({
    run: toRunView(run as RunSummary, engine.traceUrl),
    isNew: areNew[at] === true,
  }));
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
