// Calls that several commands make.
import { MAX_BATCH, type Replayed, type ReplayPlan, type RunView } from '@stepwell/contract';
import type { Client, Input, ListName, Row } from '@stepwell/sdk/client';
import { kindOf } from '../errors.ts';

/** For `catch`, where what is asked for need not exist. */
export function unlessAbsent(error: unknown): undefined {
  if (kindOf(error) !== 'absent') throw error;
}

export function findRun(client: Client, run: string): Promise<RunView | undefined> {
  return client.call('runs.summary', { run }).catch(unlessAbsent);
}

/** The first rows of a list. */
export async function* rowsOf<Name extends ListName>(
  client: Client,
  name: Name,
  input: Input<Name>,
  most = Number.POSITIVE_INFINITY,
): AsyncGenerator<Row<Name>, void> {
  let count = 0;
  for await (const row of client.list(name, { ...input, limit: Math.min(most, MAX_BATCH) })) {
    yield row;
    if (++count === most) return;
  }
}

export async function collect<One>(rows: AsyncIterable<One>): Promise<One[]> {
  const all: One[] = [];
  for await (const row of rows) all.push(row);
  return all;
}

export type ReplayInput = Omit<Input<'runs.replay'>, 'dryRun' | 'from'>;

export function planReplay(client: Client, input: ReplayInput): Promise<ReplayPlan> {
  return client.call('runs.replay', { ...input, dryRun: true }) as Promise<ReplayPlan>;
}

export async function reopenRuns(client: Client, input: ReplayInput, idempotencyKey: string): Promise<Replayed> {
  return ((await client.call('runs.replay', input, { idempotencyKey })) as { replay: Replayed }).replay;
}
