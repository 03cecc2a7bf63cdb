import { TrackingError, textToJson, toJson } from './basics.ts';
import type { NewEvent, Row } from './change.ts';

const DEFAULT_LEASE_MS = 300_000;
const NO_LEASE = { lease_owner: null, lease_expires_at: null };
const NO_ERROR = { last_error: null, last_error_type: null };

/** What one operation does to an item, and the event that tells of it. */
export type Move = (item: Row, now: Date) => { changes: Partial<Row> & { state: string }; event: NewEvent };

export interface Lease {
  readonly leaseOwner: string;
  readonly leaseDurationMs?: number;
  readonly nowUtc?: Date;
}

export interface Outcome {
  readonly leaseOwner?: string;
  /** Stands for `leaseOwner` where the item has a lease, and is passed over where it has none. */
  readonly presumedOwner?: string;
  readonly metadata?: unknown;
}

/** Gives the changes that every outcome makes. */
function endLease(item: Row, { leaseOwner, presumedOwner, metadata }: Outcome): Partial<Row> {
  const owner = leaseOwner ?? (item.lease_owner === null ? undefined : presumedOwner);
  if (owner !== undefined && owner !== item.lease_owner) {
    const holder = item.lease_owner === null ? 'nobody' : `"${item.lease_owner}"`;
    throw new TrackingError('LeaseMismatch', `The item "${item.key}" is leased to ${holder}, not to "${owner}".`);
  }
  return { ...NO_LEASE, metadata: toJson(metadata) ?? item.metadata };
}

export function claim({ leaseOwner, leaseDurationMs = DEFAULT_LEASE_MS, nowUtc }: Lease): Move {
  return (item, now) => ({
    changes: {
      state: 'running',
      attempts: item.attempts + 1,
      lease_owner: leaseOwner,
      lease_expires_at: new Date((nowUtc ?? now).getTime() + leaseDurationMs),
    },
    event: { eventType: 'claimed' },
  });
}

export function complete(outcome: Outcome): Move {
  return (item) => ({
    changes: { ...endLease(item, outcome), ...NO_ERROR, state: 'completed', next_retry_at: null },
    event: { eventType: 'completed', metadata: outcome.metadata },
  });
}

export function fail(outcome: Outcome & { error: string; errorType?: string; nextRetryAt?: Date }): Move {
  const { error, errorType = null, nextRetryAt, metadata } = outcome;
  return (item, now) => {
    const isDead = item.max_attempts !== null && item.attempts >= item.max_attempts;
    return {
      changes: {
        ...endLease(item, outcome),
        state: isDead ? 'dead' : 'retry_ready',
        next_retry_at: isDead ? null : (nextRetryAt ?? now),
        last_error: textToJson(error),
        last_error_type: errorType,
      },
      event: { eventType: 'failed', error, metadata },
    };
  };
}

export function release(outcome: Outcome): Move {
  return (item) => ({
    changes: { ...endLease(item, outcome), state: 'pending' },
    event: { eventType: 'released', metadata: outcome.metadata },
  });
}

export function retry({ nextRetryAt }: { nextRetryAt?: Date }): Move {
  return () => ({
    changes: {
      ...NO_LEASE,
      ...NO_ERROR,
      state: nextRetryAt ? 'retry_ready' : 'pending',
      next_retry_at: nextRetryAt ?? null,
    },
    event: { eventType: 'retry_scheduled' },
  });
}

function giveUp(state: string, eventType: string) {
  return ({ reason, metadata }: { reason?: string; metadata?: unknown }): Move =>
    (item) => ({
      changes: { ...endLease(item, { metadata }), state, next_retry_at: null, last_error: textToJson(reason) },
      event: { eventType, error: reason, metadata },
    });
}

export const deadLetter = giveUp('dead', 'dead_lettered');
export const cancel = giveUp('cancelled', 'cancelled');
