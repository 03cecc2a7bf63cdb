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

export type StartOptions = Pick<Input<'workflows.start'>, 'id' | 'ref' | 'debug' | 'force'>;
export type AnswerOptions = Omit<Input<'runs.approve'>, 'run'>;
export type ReplayOptions = Omit<Input<'runs.replay'>, 'run' | 'dryRun'>;
export type ReplayPlan = Extract<Output<'runs.replay'>, { readonly obstacle: unknown }>;

/** The handle of a file. Pass it on whole. */
export type StoredFile = Output<'files.upload'>;
