import { format, inspect } from 'node:util';
import { encode, fromPlain, type Value, ValueError } from '@stepwell/expressions';
import type { Failure } from '@stepwell/machine';
import { type ActionChecks, ARGS_SCHEMA, CHECKS } from '@stepwell/sdk/define-action';
import { parseExact } from '@stepwell/sdk/json';
import type { Action, ActionContext, ActionResult } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import { PendingFiles } from '../files/files.ts';
import { Breakage } from './breakage.ts';
import { isCutOff } from './doubt.ts';
import { userFiles } from './files.ts';
import { readLastProgress, reportProgress } from './progress.ts';
import { isSequence, storeSequence, userRows } from './rows.ts';

/** Adapts one of the user's functions, which takes and gives ordinary JavaScript values. */
export function userAction(code: (args: unknown, context: object) => unknown): Action {
  const own: ActionChecks | undefined = Reflect.get(code, CHECKS);
  const checks = own && {
    args: async (value: Value) => own.args?.(parseExact(encode(value))),
    result: async (value: Value) => own.result?.(parseExact(encode(value))),
  };
  const checked = async (value: Value): Promise<ActionResult> => {
    const fault = await checks?.result(value);
    if (fault) throw permanentError('invalid_result', `the result does not fit the action's schema: ${fault}`);
    return { kind: 'result', value };
  };
  return {
    isOutward: true,
    checks,
    argsSchema: Reflect.get(code, ARGS_SCHEMA),
    async run(args, context) {
      const { idempotencyKey, attempt, run } = context;
      const log = (...parts: unknown[]): void => context.log(format(...parts));
      const explain = (error: unknown): Error =>
        error instanceof ActionError ? error : new ActionError(toFailure(error, context));
      // A stream of a file can break where the code does not listen, also while a generator is being read.
      const broken = new Breakage();
      const files = userFiles(context, (error) => broken.fail(() => explain(error)));
      const rows = (value: unknown): AsyncIterable<unknown> => userRows(value, context);
      context.secrets.results.expectAny();
      let givesRows = false;
      const progress = (value?: unknown): Promise<void> => reportProgress(value, context, givesRows);
      const lastProgress = await readLastProgress(context);
      const given = { signal: context.signal, idempotencyKey, attempt, run, log, files, rows, progress, lastProgress };
      const call = async (): Promise<unknown> => code(parseExact(encode(args)), given);
      const result = await broken.unless(call()).catch((error) => {
        throw explain(error);
      });
      try {
        if (isSequence(result)) {
          givesRows = true;
          const signal = AbortSignal.any([context.signal, broken.signal]);
          const storing = storeSequence(result, explain, { ...context, signal });
          return await checked(await broken.unless(storing));
        }
        const pending = new PendingFiles();
        const value = fromPlain(result, (bytes) => pending.add(bytes, { name: '' }));
        await pending.store(context);
        return await checked(value);
      } catch (error) {
        if (!(error instanceof ValueError) || error.code === 'limit') throw error;
        throw permanentError('invalid_result', `the result cannot be kept: ${error.message}`);
      }
    },
  };
}

/** The stack goes to the log, where it helps, and not into the error that the workflow sees. */
function toFailure(error: unknown, context: ActionContext): Failure {
  if (error instanceof Error && error.stack && !context.signal.aborted) {
    const lines = error.stack.split('\n');
    const ours = lines.findIndex((line) => line.includes(import.meta.url));
    context.log(lines.slice(0, ours < 0 ? undefined : ours).join('\n'), 'debug');
  }
  const { code, message, status, retryable, retryAfterMs } = Object(error) as Record<string, unknown>;
  return {
    code: typeof code === 'string' ? code : 'action',
    message: typeof message === 'string' ? message : typeof error === 'string' ? error : inspect(error),
    status: Number.isInteger(status) ? Number(status) : undefined,
    isPermanent: retryable === false,
    ...(isCutOff(error) && { isInDoubt: true }),
    retryAfterMs: Number.isFinite(retryAfterMs) ? Number(retryAfterMs) : undefined,
  };
}
