import { createHash } from 'node:crypto';
import type { OpenRun, OpenTask } from '@stepwell/store';
import type { RunOptions } from './new-run.ts';

// Every id is derived from stored keys, so any process can name a span that another one will end.

export interface Trace {
  readonly id: string;
  /** The span that started the run at the top, where its caller named one. */
  readonly caller?: { readonly spanId: string; readonly isSampled: boolean };
}

/** The trace of a child's parent. A child that has not joined it has a trace of its own, with a link. */
export type ParentTrace = Trace & { readonly isJoined: boolean };

/** Children of tasks past this number get their own traces, so that a wide fan-out leaves its trace readable. */
const JOINING_TASKS = 100;
const TRACEPARENT = /^..-(?!0{32})(.{32})-(?!0{16})(.{16})-(..)$/;

const digest = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

export const spanIds = {
  run: (run: string): string => digest(`run ${run}`, 16),
  step: (run: string, task: number): string => digest(`step ${run} ${task}`, 16),
  attempt: (claim: string): string => digest(`attempt ${claim}`, 16),
};

export function traceOf(run: string, { traceparent = '', parentTrace }: RunOptions): Trace {
  if (parentTrace?.isJoined) return parentTrace;
  const [, id, spanId, flags = ''] = TRACEPARENT.exec(traceparent) ?? [];
  if (!id || !spanId) return { id: digest(`trace ${run}`, 32) };
  return { id, caller: { spanId, isSampled: (Number.parseInt(flags, 16) & 1) === 1 } };
}

/** What the child that `task` starts keeps. Only the top run's fan-outs add children, or each level would multiply them. */
export function parentTraceOf(parent: OpenRun, task: OpenTask): ParentTrace {
  const options: RunOptions = JSON.parse(parent.options);
  const isJoined = task.id <= JOINING_TASKS && (task.item === null || !options.parentTrace?.isJoined);
  return { ...traceOf(parent.key, options), isJoined };
}
