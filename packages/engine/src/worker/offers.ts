import type { Claimant, ClaimedTask, TaskRow } from '@stepwell/store';
import type { SlotOffer } from '../checkpoint/succession.ts';
import type { JobBroker } from '../delivery/broker.ts';
import { type OwnJob, OwnQueue } from '../delivery/own-queue.ts';
import { ownQueueOf } from '../delivery/routes.ts';
import { newClaim } from './suspects.ts';

/**
 * A slot stays with one family for at most this long, and then takes a job from the shared queues again. That bounds how
 * far a run gets ahead of its equals, and lets work move to other workers.
 */
const TURN_MS = 500;

export interface Offerer {
  /** Undefined while it takes no new work from this queue, or none at all. */
  claimantFor(queue: string): Claimant | undefined;
}

export class Offer implements SlotOffer {
  readonly claim = newClaim(false);
  job: OwnJob | undefined;
  answer: SlotOffer['answer'] = () => {};
  readonly answered = new Promise<ClaimedTask | undefined>((resolve) => {
    this.answer = resolve;
  });

  constructor(
    private readonly worker: Offerer,
    private readonly queue: OwnQueue,
  ) {}

  claimantFor(queue: string): Claimant | undefined {
    const claimant = this.worker.claimantFor(queue);
    return claimant && this.queue.checkOpen() ? claimant : undefined;
  }

  /** The job travels while the checkpoint commits, so the claimed task begins as soon as one with a claim of its own would. */
  expect(task: TaskRow): void {
    this.job?.acknowledge();
    this.job = this.queue.add(task);
  }
}

/** Makes a worker's offers, and keeps the queue for their jobs. */
export class Offers {
  #queue: OwnQueue | undefined;
  #id: string | undefined;

  constructor(
    private readonly broker: JobBroker,
    private readonly worker: Offerer,
  ) {}

  /** `id` is the worker's, and `since` is when the slot last took a job from the shared queues. */
  make(id: string, since: number): Offer | undefined {
    if (performance.now() - since > TURN_MS) return undefined;
    if (!this.#queue || id !== this.#id) {
      void this.close();
      [this.#id, this.#queue] = [id, new OwnQueue(this.broker, ownQueueOf(id))];
    }
    return new Offer(this.worker, this.#queue);
  }

  async close(): Promise<void> {
    await this.#queue?.close();
  }
}
