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
}

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Verdict<Args> = { readonly value: Args; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What is used of a Standard Schema, which Zod, Valibot and ArkType all give. */
export interface Schema<Args> {
  readonly '~standard': {
    readonly validate: (given: unknown) => Verdict<Args> | Promise<Verdict<Args>>;
  };
}

export interface ActionDefinition<Args, Result> {
  readonly args?: Schema<Args>;
  /** A generator gives rows, one for each value that it yields. */
  run(args: Args, context: ActionContext): Result | Promise<Result>;
}

function describe({ path = [], message }: Issue): string {
  const field = path.map((part) => String(typeof part === 'object' ? part.key : part)).join('.');
  return field ? `"${field}": ${message}` : message;
}

/** Gives a typed function to export from `actions/`. Arguments that the schema refuses fail the step, without a retry. */
export function defineAction<Args, Result>(
  action: ActionDefinition<Args, Result>,
): (args: unknown, context: ActionContext) => Promise<Result> {
  return async (given, context) => {
    const verdict: Verdict<Args> = (await action.args?.['~standard'].validate(given)) ?? { value: given as Args };
    if (!verdict.issues) return action.run(verdict.value, context);
    throw Object.assign(new Error(verdict.issues.map(describe).join('; ')), {
      code: 'invalid_arguments',
      retryable: false,
    });
  };
}
