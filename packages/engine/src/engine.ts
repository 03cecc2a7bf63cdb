import { setMaxListeners } from 'node:events';
import { type FileStore, messageOf, RowWindows } from '@stepwell/actions';
import type { Limits } from '@stepwell/expressions';
import type { Database, Db } from '@stepwell/store';
import { Queueing } from './admission/queueing.ts';
import { ShortCut } from './admission/short-cut.ts';
import { Checkpointer } from './checkpoint/checkpointer.ts';
import { StateCache } from './checkpoint/state-cache.ts';
import type { SlotOffer } from './checkpoint/succession.ts';
import { DatabaseClock } from './clock.ts';
import { Definitions } from './definitions.ts';
import { JobBroker } from './delivery/broker.ts';
import { PostgresFiles } from './files/postgres-files.ts';
import { type Log, withoutRepeats } from './log.ts';
import { Notices } from './notices.ts';
import type { Committed, Observer, Tracing } from './observer.ts';

export interface EngineOptions {
  readonly database: Database;
  /** Without it, BullMQ runs on the database. */
  readonly redisUrl?: string;
  readonly limits: Limits;
  /** Where the HTTP service can be reached, for `${run.url}`. */
  readonly publicUrl: string;
  /** Where a trace is shown, with `{traceId}` in it. */
  readonly traceUrl?: string;
  readonly log: Log;
}

/** A worker or a scheduler. */
export interface Service {
  /** Undefined while it can do its work. */
  whyNotReady(): Promise<string | undefined>;
  stop(): Promise<void>;
}

/** One process's connection to an installation, shared by its client, its worker and its scheduler. */
export class Engine {
  readonly database: Database;
  readonly db: Db;
  readonly limits: Limits;
  readonly publicUrl: string;
  readonly traceUrl: string | undefined;
  readonly log: Log;
  readonly definitions = new Definitions();
  readonly clock = new DatabaseClock();
  readonly cache: StateCache;
  readonly broker: JobBroker;
  readonly notices: Notices;
  readonly checkpointer: Checkpointer;
  readonly queueing = new Queueing(this);
  readonly shortCut = new ShortCut(this);
  readonly files: FileStore;
  readonly windows: RowWindows;
  /** Embedded, the key of the one root run that this process works for; unset, it works for all. */
  family: string | undefined;
  readonly heartbeats = new Set<{ readonly id: string }>();
  readonly observers: Observer[] = [];
  tracing: Tracing | undefined;
  /** Set by this process's worker, which keeps a slot free for a new run's first call until the offer is answered. */
  offerToStart: (() => SlotOffer | undefined) | undefined;
  readonly #closing = new AbortController();

  constructor({ database, redisUrl, limits, publicUrl, traceUrl, log }: EngineOptions) {
    this.traceUrl = traceUrl;
    this.publicUrl = publicUrl;
    this.database = database;
    this.db = database.db;
    this.limits = limits;
    this.log = withoutRepeats(log);
    this.files = new PostgresFiles(this.db, this.log);
    this.windows = new RowWindows(this.files, this.closing);
    this.cache = new StateCache(limits);
    this.checkpointer = new Checkpointer(this);
    this.broker = new JobBroker(database, redisUrl, this.log);
    this.notices = new Notices(database);
    setMaxListeners(0, this.#closing.signal);
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** An observer's fault must not pass for the checkpoint's, which would fail its runs. */
  tellObservers(what: Committed, tookMs: number): void {
    try {
      for (const observer of this.observers) observer.committed(what, tookMs);
    } catch (error) {
      this.log('warn', `Telemetry failed: ${messageOf(error)}`);
    }
  }

  /** Stop the worker and the scheduler first. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.broker.close();
    await this.database.close();
  }
}
