import type { Progress } from '@stepwell/machine';
import type { Attempt, AttemptStatus, LogRow, RunStatus, RunSummary } from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';

// Views are plain JSON, so that they can cross a socket. Times are ISO text; users' values stay encoded.

export interface ErrorView {
  readonly code: string;
  readonly message: string;
  /** Null where the run as a whole failed, as on its timeout. */
  readonly step: string | null;
  readonly path: string | null;
  readonly line: number | null;
}

export interface RunView {
  readonly id: string;
  readonly workflow: string;
  readonly status: RunStatus;
  readonly parent: string | null;
  readonly ref: string | null;
  readonly debug: boolean;
  /** The reason that was given for forcing it. */
  readonly force: string | null;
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

export function toRunView(run: RunSummary): RunView {
  const { ref, debug = false, force }: RunOptions = JSON.parse(run.options);
  return {
    id: run.id,
    workflow: run.workflow,
    status: run.status,
    parent: run.parent_id,
    ref: ref ?? null,
    debug,
    force: force ?? null,
    hasLogs: run.has_logs,
    isCancelling: run.is_cancelling && !run.finished_at,
    error: JSON.parse(run.error ?? 'null'),
    progress: JSON.parse(run.progress ?? '[]'),
    createdAt: run.created_at.toISOString(),
    startedAt: run.started_at?.toISOString() ?? null,
    finishedAt: run.finished_at?.toISOString() ?? null,
  };
}

export function toAttemptView({ started_at, finished_at, error, ...attempt }: Attempt): AttemptView {
  return { ...attempt, durationMs: finished_at.getTime() - started_at.getTime(), error: JSON.parse(error ?? 'null') };
}

export function toLogView({ entry, at, path, item, level, message }: LogRow): LogView {
  return { entry, at: at.toISOString(), path, item, level, message: JSON.parse(message) };
}
