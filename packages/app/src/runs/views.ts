import { type Cause, type RunOptions, traceOf } from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import type { Progress, Unseen } from '@stepwell/machine';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import type {
  Attempt,
  AttemptStatus,
  DecisionRow,
  HistoryRow,
  LogRow,
  RunStatus,
  RunSummary,
  RunValues,
} from '@stepwell/store';

// Views are plain JSON, so that they can cross a socket. Times are ISO text; users' values stay encoded.

export interface ErrorView {
  readonly code: string;
  readonly message: string;
  /** Null where the run as a whole failed, as on its timeout. */
  readonly step: string | null;
  readonly path: string | null;
  readonly line: number | null;
  /** Of a shell step. */
  readonly exitCode?: number;
  /** When a rejected run may be tried again. */
  readonly retryAt?: string;
}

export interface UnseenView {
  /** This run, or the child that these steps are in. */
  readonly run: string;
  /** The fan-out, or the step that calls a child. */
  readonly step: string;
  readonly items: number;
  /** The steps that have not seen them. */
  readonly steps: readonly string[];
  readonly message: string;
}

export interface RunView {
  readonly id: string;
  readonly workflow: string;
  readonly status: RunStatus;
  readonly parent: string | null;
  /** The run at the top of its family, where that is another. */
  readonly root: string | null;
  readonly ref: string | null;
  readonly debug: boolean;
  /** The reason that was given for forcing it. */
  readonly force: string | null;
  /** The run that it was forked from, and the step that it started at. */
  readonly origin: RunOptions['origin'] | null;
  /** The fork that does the rest of its work. */
  readonly takenOverBy: string | null;
  /** What replays have mended without carrying it on. */
  readonly unseen: readonly UnseenView[];
  /** What started it, where a schedule, an entity, an event or another run's ending did. */
  readonly trigger: Cause | null;
  readonly traceparent: string | null;
  readonly traceId: string;
  /** Where its trace is shown, if the service has been told of a viewer. */
  readonly traceUrl: string | null;
  readonly fingerprint?: string;
  readonly isCancelling: boolean;
  /** False once `log_retention` has dropped them. */
  readonly hasLogs: boolean;
  readonly error: ErrorView | null;
  readonly progress: readonly Progress[];
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly finishedAt: string | null;
}

export interface AttemptView {
  readonly entry: number;
  readonly path: string;
  readonly item: string | null;
  readonly status: AttemptStatus;
  readonly attempt: number | null;
  readonly durationMs: number;
  /** A replay has gone on from it, so it no longer says how its step stands. */
  readonly isReplayed: boolean;
  readonly error: ErrorView | null;
}

export interface LogView {
  readonly entry: number;
  readonly at: string;
  readonly path: string;
  readonly item: string | null;
  readonly level: string;
  readonly message: string;
}

export function toRunView(run: RunSummary, traceUrl: string | undefined): RunView {
  const options: RunOptions = JSON.parse(run.options);
  const traceId = traceOf(run.key, options).id;
  const { ref, debug = false, force, origin, trigger, traceparent, fingerprint } = options;
  return {
    id: run.id,
    workflow: run.workflow,
    status: run.status,
    parent: run.parent_id,
    root: run.root_id,
    ref: ref ?? null,
    debug,
    force: force ?? null,
    origin: origin ?? null,
    takenOverBy: run.taken_over_by,
    unseen: (JSON.parse(run.unseen ?? '[]') as Unseen[]).map((unseen) => toUnseenView(run.id, unseen)),
    trigger: trigger ?? null,
    traceparent: traceparent ?? null,
    traceId,
    traceUrl: traceUrl?.replaceAll('{traceId}', traceId) ?? null,
    fingerprint,
    hasLogs: run.has_logs,
    isCancelling: run.is_cancelling && !run.finished_at,
    error: parseExact(run.error ?? 'null'),
    progress: JSON.parse(run.progress ?? '[]'),
    createdAt: run.created_at.toISOString(),
    startedAt: run.started_at?.toISOString() ?? null,
    finishedAt: run.finished_at?.toISOString() ?? null,
  };
}

function toUnseenView(id: string, { run = id, step, items, readers }: Unseen): UnseenView {
  const who = `${readers.length === 1 ? 'Step' : 'Steps'} ${readers.join(', ')}${run === id ? '' : ` of run ${run}`}`;
  const what = `${formatCount(items)} mended ${items === 1 ? 'item' : 'items'} of ${step}`;
  return {
    run,
    step,
    items,
    steps: readers,
    message: `${who} ${readers.length === 1 ? 'has' : 'have'} not seen ${what}.`,
  };
}

export function toAttemptView({ started_at, finished_at, error, is_replayed, ...attempt }: Attempt): AttemptView {
  const durationMs = finished_at.getTime() - started_at.getTime();
  return { ...attempt, durationMs, isReplayed: is_replayed, error: parseExact(error ?? 'null') };
}

export function toLogView({ entry, at, path, item, level, message }: LogRow): LogView {
  return { entry, at: at.toISOString(), path, item, level, message: JSON.parse(message) };
}

/** What callers see of a run. The fingerprint is left out: masked inputs could be guessed from it. */
export function summaryOf({ fingerprint: _, ...run }: RunView): RunView {
  return run;
}

/** A run as JSON. Its inputs and output are spliced in as they are stored, to keep their key order. */
export function runJson(run: RunView, { inputs, output }: RunValues, more: object = {}): string {
  const { id, workflow, status, ...rest } = summaryOf(run);
  const head = JSON.stringify({ id, workflow, status }).slice(0, -1);
  const tail = stringifyExact({ ...rest, ...more }).slice(1);
  return `${head},"inputs":${inputs},"output":${status === 'completed' ? output : null},${tail}`;
}

/** One attempt for an item. */
export interface EventView extends AttemptView {
  readonly at: string;
  readonly inputJson: string | null;
  readonly outputJson: string | null;
}

export function toEventView({
  run: _run,
  count: _count,
  item_id: _item,
  facts: _facts,
  input,
  output,
  ...attempt
}: HistoryRow): EventView {
  return { ...toAttemptView(attempt), at: attempt.finished_at.toISOString(), inputJson: input, outputJson: output };
}

export interface DecisionView {
  readonly at: string;
  readonly by: string;
  readonly action: string;
  readonly details: Readonly<Record<string, unknown>>;
}

export function toDecisionView({ at, actor, action, details }: DecisionRow): DecisionView {
  return { at: at.toISOString(), by: actor, action, details: parseExact(details) };
}
