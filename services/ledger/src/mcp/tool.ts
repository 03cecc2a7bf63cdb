import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import type { Role, RunView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { extendJson, stringifyExact } from '@stepwell/sdk/json';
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
  readonly role: Role;
  readonly schema: StandardSchemaWithJSON<unknown, Args>;
  /** `json` is the arguments as they came, with all the digits of their numbers. */
  call(backend: Backend, args: Args, signal: AbortSignal, json: string): Promise<Reply>;
}

export function tool<Args>(definition: Tool<Args>): Tool {
  return definition;
}

export const asJson = (value: unknown): Reply => ({ text: stringifyExact(value) });

interface Outcome extends Reply {
  readonly isCompleted: boolean;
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
  return backend.use(async (client) => {
    const json = await client.json('runs.get', { run: id });
    const { status, finishedAt } = JSON.parse(json) as RunView;
    const isCompleted = status === 'completed';
    const stillDead = isReplay && isCompleted ? (await client.call('runs.deadCounts', { run: id })).sinceReplay : 0;
    const items = `${formatCount(stillDead)} dead ${stillDead === 1 ? 'item' : 'items'}`;
    const unmended = stillDead > 0 ? { stillDead, warning: `The replay has left ${items} of those that it ran.` } : {};
    return {
      text: extendJson(json, finishedAt ? unmended : { why: await client.call('runs.why', { run: id }) }),
      isError: (finishedAt !== null && !isCompleted) || stillDead > 0,
      isCompleted,
    };
  });
}
