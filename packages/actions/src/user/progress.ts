// Progress as the user's own code gives and gets it.
import { fromPlain, ValueError } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { permanentError } from '../errors.ts';
import { keepResult } from '../rules/attempt.ts';
import { parseUnsealed } from './rows.ts';

const MAX_BYTES = 64 * 1024;

export async function readLastProgress(context: ActionContext): Promise<unknown> {
  const json = await context.progress.read();
  return json === undefined ? undefined : parseUnsealed(json, context);
}

export async function reportProgress(given: unknown, context: ActionContext, givesRows: boolean): Promise<void> {
  if (givesRows && given !== undefined)
    throw permanentError(
      'invalid_result',
      'an action that gives rows cannot store progress: a failed attempt keeps none of its rows, so one that went on from there would lack them',
    );
  return context.progress.write(given === undefined ? undefined : toJson(given, context));
}

function toJson(given: unknown, { secrets, limits }: ActionContext): string {
  try {
    const { json, bytes } = keepResult(fromPlain(given), secrets, limits);
    if (bytes > MAX_BYTES) throw new ValueError(`it is over ${MAX_BYTES / 1024} KiB`);
    return json;
  } catch (error) {
    throw error instanceof ValueError
      ? permanentError('invalid_result', `the progress cannot be kept: ${error.message}`)
      : error;
  }
}
