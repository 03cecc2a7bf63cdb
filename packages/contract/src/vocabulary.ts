// The fixed sets of words that requests and answers use.

/** From the weakest to the strongest. Each may do all that the one before it may. */
export const ROLES = ['read', 'run', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const UNFINISHED_STATUSES = ['queued', 'running', 'waiting'] as const;
export const RUN_STATUSES = [...UNFINISHED_STATUSES, 'completed', 'failed', 'cancelled', 'rejected'] as const;
export const OVERVIEW_SPANS = ['hour', 'day', 'week', 'month'] as const;
export const ITEM_STATES = ['pending', 'running', 'retry_ready', 'completed', 'dead', 'cancelled'] as const;
export const QUEUE_ITEM_STATES = ['pending', 'checked_out', 'dead'] as const;
/** What can hold a tracked item up, although its state does not say so. */
export const TRACKED_TROUBLES = ['expired_lease', 'retry_due', 'ledger_only'] as const;
export const TRACKED_RUN_STATUSES = ['running', 'completed', 'failed', 'cancelled'] as const;

/** Why a run has not ended, beginning with what most needs a person. */
export const REASON_KINDS = [
  ...[
    'workflow_pause',
    'no_worker',
    'no_action',
    'no_scheduler',
    'no_queue',
    'pause',
    'approval',
    'signal',
    'slot',
    'lock',
  ],
  ...['throttle', 'back_off', 'timer', 'child', 'running', 'queued', 'batch', 'pool', 'ended'],
] as const;

export const AUDIT_ACTIONS = [
  ...(['start', 'cancel', 'replay', 'fork', 'approve', 'reject', 'signal', 'late signal', 'cancel items'] as const),
  ...(['dead-letter items', 'pause', 'unpause', 'bulk replay', 'bulk cancel', 'backfill', 'stop'] as const),
  ...(['create token', 'revoke token', 'sign in', 'refuse sign-in', 'revoke sign-in', 'event'] as const),
  ...(['pause queue', 'resume queue', 'clear queue', 'retry dead letters', 'perform', 'cancel tracked run'] as const),
  ...(['retry tracked items', 'cancel tracked items', 'dead-letter tracked items'] as const),
  ...(['switch', 'create folder', 'prune', 'export', 'upgrade', 'bulk upgrade'] as const),
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

export const BULK_ACTIONS = ['replay', 'cancel', 'backfill', 'upgrade'] as const;
export const BULK_STATUSES = ['running', 'completed', 'stopped'] as const;
export const BULK_OUTCOMES = ['done', 'skipped', 'refused'] as const;

/** The most rows in a page, runs in a batch, or items in one change. */
export const MAX_BATCH = 1000;
export const MAX_WAIT_SECONDS = 300;

/** The longest that the lists of `runs.steps` get. */
export const SHOWN_OF_RUN = { failures: 10, children: 20, decisions: 50, diagnostics: 100, progress: 20 };
