import type { ProgressStore } from '@stepwell/actions';
import { type ClaimedTask, readProgress, saveProgress } from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { persist } from '../waiting.ts';

/** One attempt's progress. Values are stored in order, and one that a later value overtakes is skipped. */
export class AttemptProgress implements ProgressStore {
  /** The step may have a stored value. */
  isStored = false;
  #waiting: string | undefined;
  #written: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(
    private readonly engine: Engine,
    private readonly task: ClaimedTask,
    private readonly abort: AbortController,
  ) {}

  async read(): Promise<string | undefined> {
    const { delivery, key_task, id } = this.task;
    // A first attempt costs no query.
    if (delivery === 1 && (key_task ?? id) === id) return undefined;
    const json = await this.#persist(() => readProgress(this.engine.db, this.task));
    this.isStored ||= json !== undefined;
    return json;
  }

  write(json?: string): Promise<void> {
    if (this.#isClosed) return Promise.reject(new Error('the attempt has ended, so its progress is not stored'));
    if (json === undefined) return Promise.resolve();
    const isQueued = this.#waiting !== undefined;
    this.#waiting = json;
    this.isStored = true;
    if (!isQueued) this.#written = this.#written.catch(() => {}).then(() => this.#save());
    return this.#written;
  }

  /** Waits for what the action has not, so that the next attempt finds it. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#written.catch(() => {});
  }

  async #save(): Promise<void> {
    const json = this.#waiting as string;
    this.#waiting = undefined;
    if (await this.#persist(() => saveProgress(this.engine.db, this.task, json))) return;
    this.abort.abort();
    throw this.abort.signal.reason;
  }

  /** Through an outage of the database, until the worker gives the attempt up. */
  #persist<T>(work: () => Promise<T>): Promise<T> {
    return persist(this.engine.log, this.abort.signal, work);
  }
}
