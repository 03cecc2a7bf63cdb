import type { StoredFile } from './types.ts';

export interface ActionFiles {
  /** A Node stream, which holds little of the file in memory. */
  stream(file: StoredFile): AsyncIterable<Uint8Array>;
  bytes(file: StoredFile): Promise<Uint8Array>;
  text(file: StoredFile, charset?: string): Promise<string>;
  create(
    content: string | Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array | string>,
    options?: { readonly name?: string; readonly type?: string },
  ): Promise<StoredFile>;
}

/** The handle of rows. Pass it on whole. */
export interface StoredRows {
  readonly length: number;
  readonly size: number;
  readonly sha256: string;
  readonly $rows: string;
}

export interface ActionContext {
  /** Aborted on a timeout, a cancel, and a shutdown that cannot wait. */
  readonly signal: AbortSignal;
  /** The same for every attempt at one step. */
  readonly idempotencyKey: string;
  /** Counts from 1. */
  readonly attempt: number;
  readonly run: { readonly id: string; readonly workflow: string };
  readonly files: ActionFiles;
  /** Gives rows one at a time, and holds few of them in memory. `Row` is not checked. */
  rows<Row = unknown>(rows: StoredRows | readonly Row[]): AsyncIterable<Row>;
  log(...parts: unknown[]): void;
  /** Stores how far the step has got, in up to 64 KiB of JSON. Without a value, it only restarts the step's `silence`. */
  progress(value?: unknown): Promise<void>;
  /** What an earlier attempt at this step stored last, if any did. */
  readonly lastProgress: unknown;
}

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Verdict<Args> = { readonly value: Args; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What is used of a Standard Schema, which Zod, Valibot and ArkType all give. */
export interface Schema<Args> {
  readonly '~standard': {
    readonly validate: (given: unknown) => Verdict<Args> | Promise<Verdict<Args>>;
    /** With this, the schema also tells a model what the action takes. */
    readonly jsonSchema?: {
      readonly input: (options: { target: string; libraryOptions?: Record<string, unknown> }) => unknown;
    };
  };
}

export interface ActionDefinition<Args, Result> {
  readonly args?: Schema<Args>;
  /** Checks the result as the workflow gets it, where a Date is text. It changes nothing in the result. */
  readonly result?: Schema<unknown>;
  /** A generator gives rows, one for each value that it yields. */
  run(args: Args, context: ActionContext): Result | Promise<Result>;
}

export function describeIssue({ path = [], message }: Issue): string {
  const field = path.map((part) => String(typeof part === 'object' ? part.key : part)).join('.');
  return field ? `"${field}": ${message}` : message;
}

/** Each says what its schema refuses in a value, if anything. */
export type ActionChecks = Partial<Record<'args' | 'result', (given: unknown) => Promise<string | undefined>>>;

/** The key of a defined action's checks. The worker and the workspace each have their own copy of this module. */
export const CHECKS = Symbol.for('stepwell.checks');
export const ARGS_SCHEMA = Symbol.for('stepwell.args');

const checkWith = (schema: Schema<unknown> | undefined): ActionChecks['args'] =>
  schema && (async (given) => (await schema['~standard'].validate(given)).issues?.map(describeIssue).join('; '));

/** Gives a typed function to export from `actions/`. What a schema refuses fails the step, without a retry. */
export function defineAction<Args, Result>(
  action: ActionDefinition<Args, Result>,
): (args: unknown, context: ActionContext) => Promise<Result> {
  const run = async (given: unknown, context: ActionContext): Promise<Result> => {
    const verdict: Verdict<Args> = (await action.args?.['~standard'].validate(given)) ?? { value: given as Args };
    if (!verdict.issues) return action.run(verdict.value, context);
    throw Object.assign(new Error(verdict.issues.map(describeIssue).join('; ')), {
      code: 'invalid_arguments',
      retryable: false,
    });
  };
  const checks: ActionChecks = { args: checkWith(action.args), result: checkWith(action.result) };
  return Object.assign(run, { [CHECKS]: checks, [ARGS_SCHEMA]: action.args });
}
