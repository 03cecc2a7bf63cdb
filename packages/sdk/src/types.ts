// Names for the contract's types.
import type { Input, Output, Row } from './client.ts';

export type RunSummary = Output<'runs.summary'>;
export type RunStatus = RunSummary['status'];
export type Failure = NonNullable<RunSummary['error']>;

export interface Run<Result = unknown> extends RunSummary {
  readonly inputs: Readonly<Record<string, unknown>>;
  readonly output: Result | null;
}

export type RunEvent =
  | { readonly type: 'run' | 'end'; readonly run: RunSummary }
  | ({ readonly type: 'log' } & Output<'runs.updates'>['logs'][number])
  | ({ readonly type: 'attempt' } & Output<'runs.updates'>['attempts'][number]);

export type Item = Row<'runs.items'>;
export type ItemState = Item['state'];
export type ItemFilter = Omit<Input<'runs.items'>, 'run' | 'cursor' | 'limit'>;

export type StartOptions = Pick<Input<'workflows.start'>, 'id' | 'ref' | 'debug' | 'force' | 'attributes'>;
export type AnswerOptions = Omit<Input<'runs.approve'>, 'run'>;
export type ReplayOptions = Omit<Input<'runs.replay'>, 'run' | 'dryRun'>;
export type ReplayPlan = Extract<Output<'runs.replay'>, { readonly obstacle: unknown }>;

/** The handle of a file. Pass it on whole. */
export type StoredFile = Output<'files.upload'>;

/** Chooses runs. All its parts must hold. */
export interface RunFilter extends Omit<Input<'bulks.cancel'>['filter'], 'where'> {
  /** Attributes that a run must have. */
  readonly where?: Readonly<Record<string, string | number | bigint | boolean>>;
}

export type Pause = Row<'pauses.list'>;
export type AuditEntry = Row<'audit.list'>;
export type AuditFilter = Omit<Input<'audit.list'>, 'cursor' | 'limit'>;

/** How many runs or ticks there are and, with `confirm`, the bulk action that has begun. */
export type BulkBegun = Output<'bulks.cancel'>;
export type BulkReport = Output<'bulks.report'>;
export type BulkEntry = Row<'bulks.entries'>;
