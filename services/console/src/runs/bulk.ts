import type { RunView } from '@stepwell/contract';
import { byFamily, parentsFirst } from '@stepwell/contract/families';
import { api } from '../api.ts';
import { plural } from '../words.ts';

const MAX_IDS = 100;
const LISTED_REFUSALS = 5;

/**
 * The service does each piece of a family's work once, but only within a request. So a family is split only where it
 * does not fit in one, and then its parents go first.
 */
function toRequests(runs: readonly RunView[]): string[][] {
  const requests: string[][] = [];
  for (const family of byFamily(parentsFirst(runs)).map((members) => members.map(({ id }) => id))) {
    const last = requests.at(-1);
    if (last && last.length + family.length <= MAX_IDS) last.push(...family);
    else for (let at = 0; at < family.length; at += MAX_IDS) requests.push(family.slice(at, at + MAX_IDS));
  }
  return requests;
}

/** Gives what to tell the user. Runs that are refused do not stop the rest, and are then thrown as one error. */
export async function sendAll(
  operation: 'runs.replayMany' | 'runs.cancelMany',
  runs: readonly RunView[],
  done: string,
): Promise<string> {
  const refusals: string[] = [];
  for (const ids of toRequests(runs)) {
    const outcomes = await api.call(operation, { runs: ids }).then(
      ({ data }) => data,
      ({ message }: Error) => ids.map((id) => ({ id, error: message })),
    );
    refusals.push(...outcomes.flatMap(({ id, error }) => (error === null ? [] : `${id}: ${error}`)));
  }
  const summary = `${done} ${plural(runs.length - refusals.length, 'run')}.`;
  if (refusals.length > 0)
    throw new Error([`${summary} ${refusals.length} could not be:`, ...refusals.slice(0, LISTED_REFUSALS)].join('\n'));
  return summary;
}
