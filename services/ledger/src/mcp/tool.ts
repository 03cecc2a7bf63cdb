import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { runJson } from '@stepwell/app';
import { formatCount } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import type { TokenRole } from '@stepwell/store';
import type { Backend } from './backend.ts';

/** Under the minute after which the official clients give up. */
export const MAX_WAIT_SECONDS = 50;

export interface Reply {
  readonly text: string;
  readonly isError?: boolean;
}

export interface Tool<Args = unknown> {
  readonly name: string;
  readonly description: string;
  /** The weakest role that may call it. */
  readonly role: TokenRole;
  readonly schema: StandardSchemaWithJSON<unknown, Args>;
  /** `json` is the arguments as they came, with all the digits of their numbers. */
  call(backend: Backend, args: Args, signal: AbortSignal, json: string): Promise<Reply>;
}

export function tool<Args>(definition: Tool<Args>): Tool {
  return definition;
}

export const asJson = (value: unknown): Reply => ({ text: stringifyExact(value) });

export interface Outcome extends Reply {
  /** Of a completed run, as JSON. */
  readonly output: string | null;
}

/**
 * Follows a run for a while, and gives it as it then is, with the reason if it has not ended. A replay that completes has
 * still failed where an item that it ran is dead again.
 */
export async function outcomeOf(
  backend: Backend,
  id: string,
  seconds: number,
  signal: AbortSignal,
  { isReplay = false } = {},
): Promise<Outcome> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), seconds * 1000);
  await backend.follow(id, AbortSignal.any([signal, patience.signal])).finally(() => clearTimeout(timer));
  return backend.use(async (ledger) => {
    const run = await ledger.run(id);
    const values = await ledger.values(id);
    const isCompleted = run.status === 'completed';
    const stillDead = isReplay && isCompleted ? (await ledger.deadCounts(id)).sinceReplay : 0;
    const items = `${formatCount(stillDead)} dead ${stillDead === 1 ? 'item' : 'items'}`;
    const unmended = stillDead > 0 ? { stillDead, warning: `The replay has left ${items} of those that it ran.` } : {};
    return {
      text: runJson(run, values, run.finishedAt ? unmended : { why: await ledger.why(id) }),
      isError: (run.finishedAt !== null && !isCompleted) || stillDead > 0,
      output: isCompleted ? values.output : null,
    };
  });
}
