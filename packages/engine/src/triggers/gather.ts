// Adds an event to those that wait for one run.
import { createHash } from 'node:crypto';
import { checkLimit, countContainers, encode, type Limits, sizeOf, type Value } from '@stepwell/expressions';
import type { Gather, Listener, Webhook } from '@stepwell/language';
import { type Db, type GatheringRow, keepGatheredEvent, openGathering, updateGathering } from '@stepwell/store';
import type { Lineage } from '../admission/lineage.ts';

export interface Arrival {
  readonly workflow: string;
  readonly definition: string;
  readonly trigger: Listener | Webhook;
  readonly key: string | null;
  readonly data: Value;
  readonly ref?: string;
  readonly sender?: string;
  readonly depth: number;
  readonly lineage: Lineage;
}

const MAX_BATCH_BYTES = 16 * 1024 * 1024;
/** A list or a map counts as this many bytes, so that a batch stays within the limit on their number too. */
const CONTAINER_BYTES = 32;
/** A run holds its batch in `trigger`, and perhaps in its inputs and its steps' variables as well. */
const COPIES = 4;

const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('base64url');

/** It leaves out the times, the size and `input_map`, so an edit of those does not split a burst. */
export function triggerDigest(trigger: Listener | Webhook): string {
  const { when, condition, gather } = trigger;
  return digest(['filter' in trigger ? trigger.filter : trigger.secret, when, condition, gather?.kind, gather?.key]);
}

const union = (a: readonly string[] = [], b: readonly string[] = []): string[] => [...new Set([...a, ...b])];

/** A run follows from all of its events. It can be in only one chain, which is that of the deepest. */
function inherit(row: GatheringRow, { depth, lineage }: Arrival): Pick<GatheringRow, 'depth' | 'lineage'> {
  const earlier: Lineage = JSON.parse(row.lineage);
  const chain = depth > row.depth ? (lineage.chain ?? earlier.chain) : (earlier.chain ?? lineage.chain);
  const merged: Lineage = {
    starters: union(earlier.starters, lineage.starters),
    watchers: union(earlier.watchers, lineage.watchers),
    alarms: Math.max(earlier.alarms ?? 0, lineage.alarms ?? 0),
    chain: chain && { id: chain.id, workflows: union(earlier.chain?.workflows, lineage.chain?.workflows) },
  };
  return { depth: Math.max(row.depth, depth), lineage: JSON.stringify(merged) };
}

/** Throws a ValueError for an event that is too large or too deep for any batch, and so would spoil the one that it joined. */
export function checkBatchable(data: Value, limits: Limits): void {
  const inVariables = [[[data]]];
  checkLimit(limits, 'valueBytes', sizeOf(inVariables), 'a batch of this event alone');
}

/** Call it in the transaction that takes the event, or that accepts the delivery. */
export async function gatherEvent(db: Db, limits: Limits, now: Date, how: Gather, arrival: Arrival): Promise<void> {
  const { workflow, definition, trigger, key, ref = null, sender = null } = arrival;
  const topic = 'filter' in trigger ? trigger.filter.topic : null;
  const place = { workflow, trigger: triggerDigest(trigger), key_digest: digest(key), key: encode(key), topic };
  const open = () => openGathering(db, { ...place, definition, first_at: now, due_at: now });
  const data = encode(arrival.data);
  const weight = Buffer.byteLength(data) + 1 + CONTAINER_BYTES * countContainers(arrival.data, limits);

  let row = await open();
  const after = (ms: number, from = row.first_at): number => from.getTime() + ms;
  const add = async (position: number, dueAt: number, more: Partial<GatheringRow>): Promise<void> => {
    const changes = { ...inherit(row, arrival), ...more, definition, count: row.count + 1, due_at: new Date(dueAt) };
    await keepGatheredEvent(db, { gathering: row.id, position, data, ref, sender });
    await updateGathering(db, row.id, changes);
  };
  if (how.kind === 'debounce') return add(0, Math.min(after(how.forMs, now), after(how.maxMs)), { weight });

  const size = Math.min(how.size, limits.listElements);
  const room = Math.min(MAX_BATCH_BYTES, limits.valueBytes, limits.variablesBytes / COPIES);
  const atOnce = (): number => Math.min(now.getTime(), row.due_at.getTime());
  if (row.count >= size || (row.count > 0 && row.weight + weight >= room)) {
    await updateGathering(db, row.id, { is_open: false, due_at: new Date(atOnce()) });
    row = await open();
  }
  const isFull = row.count + 1 >= size;
  await add(row.count, isFull ? atOnce() : after(how.withinMs), { weight: row.weight + weight, is_open: !isFull });
}
