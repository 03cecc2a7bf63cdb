import type { RunView } from '@stepwell/app';
import { post } from '../api.ts';
import { plural } from '../words.ts';

const MAX_IDS = 100;
const LISTED_REFUSALS = 5;

interface Outcome {
  readonly id: string;
  readonly error: string | null;
}

/**
 * The service does each piece of a family's work once, but only within a request. So a family is split only where it
 * does not fit in one, and then its parents go first: a child is the younger of the two.
 */
function toRequests(runs: readonly RunView[]): string[][] {
  const rank = ({ parent, createdAt }: RunView): string => (parent === null ? '' : createdAt);
  const families = new Map<string, string[]>();
  for (const { id, root } of runs.toSorted((a, b) => rank(a).localeCompare(rank(b))))
    families.set(root ?? id, [...(families.get(root ?? id) ?? []), id]);

  const requests: string[][] = [];
  for (const family of families.values()) {
    const last = requests.at(-1);
    if (last && last.length + family.length <= MAX_IDS) last.push(...family);
    else for (let at = 0; at < family.length; at += MAX_IDS) requests.push(family.slice(at, at + MAX_IDS));
  }
  return requests;
}

/** Gives what to tell the user. Runs that are refused do not stop the rest, and are then thrown as one error. */
export async function sendAll(
  path: '/replays' | '/cancellations',
  runs: readonly RunView[],
  done: string,
): Promise<string> {
  const refusals: string[] = [];
  for (const ids of toRequests(runs)) {
    const outcomes = await post<{ data: Outcome[] }>(path, { runs: ids }).then(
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
