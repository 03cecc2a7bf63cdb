import { messageOf } from '@stepwell/actions';
import { type FileFault, type Role, registerProcess, removeProcess, renewProcess } from '@stepwell/store';
import { v4 as uuid } from 'uuid';
import type { Engine } from './engine.ts';
import { settlesWithin } from './waiting.ts';

export const HEARTBEAT_MS = 2000;
/** A process that has not renewed for this long gives up its tasks… */
const LAPSE_MS = 8000;
/** …which leaves them time to stop before others take it for dead. */
export const SILENT_MS = 12_000;

/** Keeps a process registered. Its claims last exactly as long as that. */
export class Heartbeat {
  /** A process that was taken for dead comes back under a new id, which none of its old claims have. */
  id = uuid();
  #isCurrent = false;
  #isRegistering = false;
  #interval: NodeJS.Timeout | undefined;
  #lapse: NodeJS.Timeout | undefined;
  #lapsesAt = Infinity;
  #faults: readonly FileFault[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly role: Role,
    private readonly queues: string[] = [],
    private readonly onLapse: () => void = () => {},
  ) {}

  get isCurrent(): boolean {
    return this.#isCurrent;
  }

  /** Whether new work is safe to begin. With less time left, the claims could lapse before the next renewal, and the work would be done twice. */
  get isFresh(): boolean {
    return this.#isCurrent && this.#lapsesAt - performance.now() > 2 * HEARTBEAT_MS;
  }

  /** Gives up now if that is overdue. A process that wakes from a freeze does other things before its timers. */
  checkClock(): void {
    if (this.#isCurrent && performance.now() >= this.#lapsesAt) this.#giveUp();
  }

  async start(): Promise<void> {
    await this.#register();
    this.engine.heartbeats.add(this);
    // Beats may overlap, so that one lost in a dead connection does not hold up the next.
    this.#interval = setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  /** Every beat carries them, so they outlast an outage and end with the process. */
  setFaults(faults: readonly FileFault[]): void {
    this.#faults = faults;
    if (this.#interval) this.#beat();
  }

  #beat(): void {
    this.#renew().catch((error) => this.engine.log('warn', messageOf(error)));
  }

  async stop(): Promise<void> {
    this.engine.heartbeats.delete(this);
    clearInterval(this.#interval);
    clearTimeout(this.#lapse);
    this.#interval = undefined;
    await settlesWithin(HEARTBEAT_MS, removeProcess(this.engine.db, this.id));
  }

  async #register(): Promise<void> {
    const [id, sentAt] = [uuid(), performance.now()];
    this.#isRegistering = true;
    await registerProcess(this.engine.db, id, this.role, this.queues).finally(() => {
      this.#isRegistering = false;
    });
    this.id = id;
    this.#extend(sentAt);
  }

  async #renew(): Promise<void> {
    const [id, sentAt] = [this.id, performance.now()];
    const isRegistered = await renewProcess(this.engine.db, id, this.#faults);
    if (!this.#interval || id !== this.id || this.#isRegistering) return;
    if (isRegistered) return this.#extend(sentAt);
    this.engine.log('warn', `This ${this.role} was silent for so long that it was taken for dead; it starts afresh.`);
    this.#giveUp();
    await this.#register();
  }

  #extend(sentAt: number): void {
    const leftMs = sentAt + LAPSE_MS - performance.now();
    // Embedded, nobody else can take a task, however long this process stalls.
    if (this.engine.database.isEmbedded) this.#isCurrent = true;
    else if (leftMs > 0) {
      this.#isCurrent = true;
      this.#lapsesAt = sentAt + LAPSE_MS;
      clearTimeout(this.#lapse);
      this.#lapse = setTimeout(() => this.#giveUp(), leftMs);
    }
  }

  #giveUp(): void {
    this.#isCurrent = false;
    this.onLapse();
  }
}
