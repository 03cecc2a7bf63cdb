import { EventEmitter } from 'node:events';
import { type Database, notify, type RunAnswer } from '@stepwell/store';
import { Batcher } from './batcher.ts';

/** A run has ended, a worker holds a task that has been cancelled, events wait for triggers, or a pool may have work. */
export type Notice = `ended ${string}` | `cancelled on ${string}` | 'events' | 'queues';

/** Runs that have just ended, for those who wait for them in this process. */
export type Answers = ReadonlyMap<Notice, RunAnswer | undefined>;

/** Wakes whoever waits, here and in other processes. A notice can be lost, so everyone who waits also polls. */
export class Notices {
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  readonly #outbox: Batcher<readonly Notice[], void>;
  #isListening = false;

  constructor(private readonly database: Database) {
    this.#outbox = new Batcher((lists) => notify(database.db, lists.flat()));
  }

  /** Call it after the commit: a NOTIFY inside a transaction makes all such commits take turns. */
  async send(notices: readonly Notice[], answers?: Answers): Promise<void> {
    for (const notice of notices) this.#emitter.emit(notice, answers?.get(notice));
    // The commit stands whether or not this gets through, and those who wait also poll.
    if (notices.length > 0 && !this.database.isEmbedded) await this.#outbox.add(notices).catch(() => {});
  }

  /** Gives the function that stops listening. */
  on(notice: Notice, listener: (answer?: RunAnswer) => void): () => void {
    if (!this.#isListening) this.database.listen((message) => this.#emitter.emit(message));
    this.#isListening = true;
    this.#emitter.on(notice, listener);
    return () => this.#emitter.off(notice, listener);
  }
}
