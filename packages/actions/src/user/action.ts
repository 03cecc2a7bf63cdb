import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { format, inspect } from 'node:util';
import { encode, fromPlain, ValueError } from '@stepwell/expressions';
import type { Failure } from '@stepwell/machine';
import { parseExact } from '@stepwell/sdk/json';
import type { Action, ActionContext } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import { PendingFiles } from '../files/files.ts';
import { unlessAborted } from '../timeout.ts';
import { userFiles } from './files.ts';
import type { ActionFile } from './folder.ts';
import { isSequence, storeSequence, userRows } from './rows.ts';

export type Module = Readonly<Record<string, unknown>>;

/** Node itself loads `.mjs`. The others go through jiti, which takes TypeScript, and `export` in any kind of package. */
export async function loadModule({ path, stamp }: ActionFile): Promise<Module> {
  try {
    if (path.endsWith('.mjs')) return await import(`${pathToFileURL(path)}?${stamp}`);
    const { createJiti } = await import('jiti');
    const jiti = createJiti(path, { fsCache: false, interopDefault: false });
    return (await jiti.evalModule(fs.readFileSync(path, 'utf8'), {
      filename: path,
      async: true,
      forceTranspile: true,
    })) as Module;
  } catch (error) {
    throw new ActionError({ code: 'action', message: `${path} cannot be loaded: ${error}` });
  }
}

/** Adapts one of the user's functions, which takes and gives ordinary JavaScript values. */
export function userAction(code: (args: unknown, context: object) => unknown): Action {
  return {
    isOutward: true,
    async run(args, context) {
      const { idempotencyKey, attempt, run } = context;
      const log = (...parts: unknown[]): void => context.log(format(...parts));
      const explain = (error: unknown): Error =>
        error instanceof ActionError ? error : new ActionError(toFailure(error, context));
      // A stream of a file can break where the code does not listen, also while a generator is being read.
      const broken = new AbortController();
      const files = userFiles(context, (error) => broken.signal.aborted || broken.abort(explain(error)));
      const rows = (value: unknown): AsyncIterable<unknown> => userRows(value, context);
      context.secrets.results.expectAny();
      const given = { signal: context.signal, idempotencyKey, attempt, run, log, files, rows };
      const call = async (): Promise<unknown> => code(parseExact(encode(args)), given);
      const result = await unlessAborted(call(), broken.signal).catch((error) => {
        throw explain(error);
      });
      try {
        if (isSequence(result)) {
          const signal = AbortSignal.any([context.signal, broken.signal]);
          const storing = storeSequence(result, explain, { ...context, signal });
          return { kind: 'result', value: await unlessAborted(storing, broken.signal) };
        }
        const pending = new PendingFiles();
        const value = fromPlain(result, (bytes) => pending.add(bytes, { name: '' }));
        await pending.store(context);
        return { kind: 'result', value };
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
    retryAfterMs: Number.isFinite(retryAfterMs) ? Number(retryAfterMs) : undefined,
  };
}
