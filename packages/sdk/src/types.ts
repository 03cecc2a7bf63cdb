export type RunStatus = 'queued' | 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled' | 'rejected';
export type ItemState = 'pending' | 'running' | 'retry_ready' | 'completed' | 'dead' | 'cancelled';

export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly step: string | null;
}

export interface RunSummary {
  readonly id: string;
  readonly workflow: string;
  readonly status: RunStatus;
  readonly error: Failure | null;
  readonly parent: string | null;
  /** The fork that does the rest of its work. */
  readonly takenOverBy: string | null;
  /** The steps that have not seen items which a replay with `itemsOnly` has mended. */
  readonly unseen: readonly {
    readonly run: string;
    readonly step: string;
    readonly items: number;
    readonly steps: readonly string[];
    readonly message: string;
  }[];
  /** What started it, where a trigger did: a tick's time, a revision's kref, or an event's or a queue's name. */
  readonly trigger: { readonly kind: 'cron' | 'entity' | 'event' | 'queue'; readonly subject: string } | null;
  readonly traceId: string;
  /** Where its trace is shown, if the service has `STEPWELL_TRACE_URL`. */
  readonly traceUrl: string | null;
  /** The fan-outs and loops that are under way. */
  readonly progress: readonly {
    readonly path: string;
    readonly total: number;
    readonly done: number;
    readonly failed: number;
  }[];
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly finishedAt: string | null;
}

export interface Run<Output = unknown> extends RunSummary {
  readonly inputs: Readonly<Record<string, unknown>>;
  readonly output: Output | null;
}

export interface Item {
  readonly id: number;
  readonly key: string;
  /** Its key, after those of the items that it is nested in. */
  readonly name: string;
  readonly fanOut: string;
  readonly stage: string;
  readonly state: ItemState;
  readonly attempts: number;
  readonly isGivenUp: boolean;
  readonly error: Failure | null;
  readonly cause: string | null;
}

interface AtStep {
  readonly path: string;
  readonly item: string | null;
}

export type RunEvent =
  | { readonly type: 'run' | 'end'; readonly run: RunSummary }
  | ({ readonly type: 'log'; readonly at: string; readonly level: string; readonly message: string } & AtStep)
  | ({
      readonly type: 'attempt';
      readonly status: string;
      readonly durationMs: number;
      readonly error: Failure | null;
    } & AtStep);

export interface CallOptions {
  /** Stops the call, and never the run. */
  readonly signal?: AbortSignal;
  /** Makes the call count once across restarts of your program too. Its own retries count once without it. */
  readonly idempotencyKey?: string;
}

export interface StartOptions {
  readonly id?: string;
  readonly ref?: string;
  readonly debug?: boolean;
  /** The reason for passing over the workflow's limits. */
  readonly force?: string;
}

export interface ItemFilter {
  readonly state?: ItemState;
  readonly stage?: string;
  readonly cause?: string;
  readonly fanOut?: string;
  readonly key?: string;
}

export interface ReplayOptions {
  /** Names, or as numbers ids. */
  readonly items?: readonly (string | number)[];
  readonly stage?: string;
  readonly cause?: string;
  readonly fanOut?: string;
  /** New values for variables of the one chosen item. */
  readonly set?: object;
  /** Carries the mended items on: a later effect runs where it now differs or is new. */
  readonly onward?: boolean;
  /** Runs the items, and leaves the steps after their fan-out as they are. */
  readonly itemsOnly?: boolean;
  /** A plan's id. The replay is refused if it would now run more. */
  readonly plan?: string;
  readonly rewind?: string;
  readonly inPlace?: boolean;
  /** Starts a linked new run at this step. */
  readonly from?: string;
  /** A corrected workflow file, which needs an admin's token. */
  readonly source?: string;
}

interface ItemCounts {
  readonly dead: number;
  readonly cancelled: number;
  readonly unstarted: number;
}

export interface ReplayPlan {
  readonly id: string;
  readonly runs: readonly {
    readonly id: string;
    readonly workflow: string;
    readonly parent: string | null;
    readonly steps: readonly (ItemCounts & { readonly step: string; readonly fanOut: string | null })[];
    /** Effects that may follow, as the steps before them decide. */
    readonly afterwards: readonly string[];
    /** Effects that run only where they now differ or are new. */
    readonly later: readonly string[];
    readonly onwardFrom: string | null;
    readonly approvals: readonly string[];
  }[];
  readonly moreRuns: number;
  readonly items: ItemCounts;
  readonly leftBehind: readonly string[];
  /** Why the replay needs `onward` or `itemsOnly`. */
  readonly obstacle: string | null;
}

export interface AnswerOptions {
  readonly feedback?: string;
  /** Chooses among several approvals that wait: by the step, by the item's name or id, or all. */
  readonly step?: string;
  readonly item?: string | number;
  readonly all?: boolean;
}

/** The handle of a file. Pass it on whole. */
export interface StoredFile {
  readonly name: string;
  readonly type: string;
  readonly size: number;
  readonly sha256: string;
  readonly $file: string;
}
