import { createHash, randomUUID } from 'node:crypto';
import { type RunView, runJson } from '@stepwell/app';
import type { Definition } from '@stepwell/engine';
import { encode, type ValueMap, withSuggestion } from '@stepwell/expressions';
import { Problem } from './problem.ts';
import { Answer, type Request } from './route.ts';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;

export interface Start {
  readonly inputs?: ValueMap;
  readonly id?: string;
  readonly ref?: string;
  readonly debug?: boolean;
  readonly cwd?: string;
  readonly force?: string;
  /** Stands for its content, where a repeat may differ. */
  readonly fingerprint?: string;
}

export interface Started {
  readonly run: RunView;
  readonly isNew: boolean;
}

const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

export async function published({ client }: Request, name: string): Promise<Definition> {
  const definition = await client.workflow(name);
  if (definition) return definition;
  throw new Problem(
    404,
    'workflow_not_found',
    withSuggestion(`There is no workflow "${name}"`, name, await client.workflowNames()),
  );
}

export async function compiled({ workspace }: Request, source: string, file = 'workflow.yaml'): Promise<Definition> {
  const { definition, report } = await workspace.compile(file, source);
  if (definition) return definition;
  throw new Problem(400, 'workflow_invalid', report, { errors: [{ field: 'source', detail: report }] });
}

function secondsToRetry({ status, error }: RunView): number | undefined {
  return status === 'rejected' && error?.retryAt
    ? Math.ceil((Date.parse(error.retryAt) - Date.now()) / 1000)
    : undefined;
}

/** The ids that an idempotency key stands for. Once the wait that a limit asked for is over, the key gets a new try. */
async function idsFor(request: Request, scopes: readonly (string | number)[][], tries = 0): Promise<string[]> {
  const { client, idempotencyKey } = request;
  if (idempotencyKey === undefined || scopes.length === 0) return scopes.map(() => randomUUID());
  const ids = scopes.map((scope) => digest(idempotencyKey, scope, tries));
  const areSpent = (await client.findAll(ids)).map((known) => known && (secondsToRetry(known) ?? 1) <= 0);
  const spent = scopes.filter((_, at) => areSpent[at]);
  const next = await idsFor(request, spent, tries + 1);
  return ids.map((id, at) => (areSpent[at] ? (next.shift() as string) : id));
}

export async function idFor(request: Request, ...scope: string[]): Promise<string> {
  return (await idsFor(request, [scope]))[0] as string;
}

/** Stores all of the runs or none. A repeat gives the same runs, and the same id or key with other content is refused. */
export async function startRuns(
  request: Request,
  definition: Definition,
  starts: readonly Start[],
): Promise<Started[]> {
  const { client, headers } = request;
  const workflow = definition.program.name;
  const traceparent = TRACEPARENT.exec(String(headers.traceparent))?.[0];
  const unnamed = starts.flatMap(({ id }, at) => (id === undefined ? [[workflow, at]] : []));
  const madeIds = await idsFor(request, unnamed);
  const submissions = starts.map(({ id, inputs = new Map(), ref, debug = false, cwd, force, fingerprint }) => ({
    id: id ?? (madeIds.shift() as string),
    inputs,
    ref,
    debug,
    cwd,
    force,
    traceparent,
    fingerprint: fingerprint ?? digest(encode(inputs), ref, debug, force, cwd),
  }));
  const findChecked = async (): Promise<(RunView | undefined)[]> => {
    const runs = await client.findAll(submissions.map(({ id }) => id));
    for (const [at, { fingerprint }] of submissions.entries()) checkSame(runs[at], workflow, fingerprint);
    return runs;
  };
  // A batch with a conflict stores nothing. A lone run with a known id stores nothing anyway.
  if (starts.length > 1) await findChecked();
  const areNew = await client.submitValues(definition, submissions, request.signed ? undefined : request.asker);
  return (await findChecked()).map((run, at) => ({ run: run as RunView, isNew: areNew[at] === true }));
}

function checkSame(run: RunView | undefined, workflow: string, fingerprint: string): void {
  if (!run || (run.workflow === workflow && (run.fingerprint ?? fingerprint) === fingerprint)) return;
  throw new Problem(
    409,
    'idempotency_conflict',
    `The id or Idempotency-Key is that of run ${run.id}, which was started with other content.`,
  );
}

/** Starts one run. Its rejection by a limit is the request's. */
export async function startRun(request: Request, definition: Definition, start: Start): Promise<Started> {
  const [started] = (await startRuns(request, definition, [start])) as [Started];
  checkAdmitted(started.run);
  return started;
}

export function checkAdmitted(run: RunView): void {
  const { status, error, id } = run;
  if (status !== 'rejected' || !error) return;
  const seconds = secondsToRetry(run);
  if (seconds === undefined) throw new Problem(403, error.code, error.message, { run: id });
  throw new Problem(429, error.code, error.message, { run: id }, { 'retry-after': String(Math.max(seconds, 0)) });
}

/** The request's body has served by now, and must not keep others out while the run is awaited. */
export async function answerRun(
  { client, signal, releaseBody }: Request,
  id: string,
  waitSeconds = 0,
  status = 200,
): Promise<Answer> {
  releaseBody();
  const json = runJson(await client.run(id, waitSeconds * 1000, signal), await client.values(id));
  return new Answer(status, json, status === 201 ? { location: `/api/v1/runs/${encodeURIComponent(id)}` } : {});
}
