import type { AttemptRecord, AttemptView, LogView, RunDetails, RunView } from '@stepwell/contract';
import { type RunOptions, traceOf } from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import type { Unseen } from '@stepwell/machine';
import { parseExact, RawJson } from '@stepwell/sdk/json';
import type { Attempt, DecisionRow, LogRow, ProgressRow, RunSummary } from '@stepwell/store';

const VERSION_LENGTH = 12;

export const versionOf = (hash: string): string => hash.slice(0, VERSION_LENGTH);

export function toRunView(run: RunSummary, traceUrl: string | undefined): RunView {
  const options: RunOptions = JSON.parse(run.options);
  const traceId = traceOf(run.key, options).id;
  const { ref, debug = false, force, origin, trigger, traceparent } = options;
  return {
    id: run.id,
    workflow: run.workflow,
    status: run.status,
    parent: run.parent_id,
    root: run.root_id,
    version: versionOf(run.definition),
    attributes: JSON.parse(run.attributes ?? '{}'),
    startedBy: run.started_by ?? options.lineage?.starters?.at(-1) ?? null,
    deadline: run.deadline_at?.toISOString() ?? null,
    isLate: run.is_late,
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
    hasLogs: run.has_logs,
    isCancelling: run.is_cancelling && !run.finished_at,
    error: parseExact(run.error ?? 'null'),
    progress: JSON.parse(run.progress ?? '[]'),
    createdAt: run.created_at.toISOString(),
    startedAt: run.started_at?.toISOString() ?? null,
    finishedAt: run.finished_at?.toISOString() ?? null,
  };
}

function toUnseenView(id: string, { run = id, step, items, readers }: Unseen): RunView['unseen'][number] {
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

export function toAttemptView(row: Attempt): AttemptView {
  const { entry, path, item, status, attempt, is_replayed: isReplayed } = row;
  const durationMs = row.finished_at.getTime() - row.started_at.getTime();
  return { entry, path, item, status, attempt, durationMs, isReplayed, error: parseExact(row.error ?? 'null') };
}

export const toAttemptRecord = (row: Attempt): AttemptRecord => ({
  ...toAttemptView(row),
  at: row.finished_at.toISOString(),
});

export function toLogView({ entry, at, path, item, level, message }: LogRow): LogView {
  return { entry, at: at.toISOString(), path, item, level, message: JSON.parse(message) };
}

export function toDecisionView({ at, actor, action, details }: DecisionRow): RunDetails['decisions'][number] {
  return { at: at.toISOString(), by: actor, action, details: parseExact(details) };
}

export function toProgressView({ path, item, attempt, at, value }: ProgressRow): RunDetails['stepProgress'][number] {
  return { path, item, attempt, at: at.toISOString(), value: new RawJson(value) };
}
