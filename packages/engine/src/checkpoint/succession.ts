import type { Claimant, ClaimedTask, Delivery, TaskRow, Writes, Written } from '@stepwell/store';
import type { ActiveRun } from './active-run.ts';

/** A worker's offer to go on, in the slot of a task that has ended, with the next call of that task's family. */
export interface SlotOffer {
  readonly claim: string;
  /** Undefined once the worker could not begin a task of this queue at once. */
  claimantFor(queue: string): Claimant | undefined;
  /** The checkpoint is about to claim this task. It may yet fail, and choose again. */
  expect(task: TaskRow): void;
}

/** The same for a new run's first call. The slot is kept free until the offer is answered. */
export interface StartOffer {
  readonly offer: SlotOffer;
  answer(task: ClaimedTask | undefined): void;
}

/**
 * A step that may run only once is left to a claim of its own, which its worker sends only when nothing else is left to
 * wait for. A throttled one needs a turn first.
 */
const maySucceed = ({ kind, state, at_most_once, throttle }: TaskRow): boolean =>
  kind === 'call' && state === 'ready' && !at_most_once && throttle === null;

/** Claims new tasks in the statement that stores them, which saves each a commit and keeps its run where the state is cached. */
export class Succession {
  /** By root run. */
  readonly #offers = new Map<string, SlotOffer[]>();
  readonly #chosen = new Map<TaskRow, string>();
  #claimant: Claimant | undefined;

  offer(root: string, offer: SlotOffer | undefined): void {
    if (!offer) return;
    const offers = this.#offers.get(root);
    if (offers) offers.push(offer);
    else this.#offers.set(root, [offer]);
  }

  /** Takes the successors out of the new tasks of `writes`. `deliveries` are all tasks that become ready with them. */
  choose(writes: Writes, deliveries: readonly Delivery[]): void {
    if (this.#offers.size === 0) return;
    // The statement does not see the tasks that it makes ready itself.
    const tops = new Map<string, number>();
    for (const { run, priority } of deliveries) tops.set(run, Math.max(tops.get(run) ?? priority, priority));
    const others: TaskRow[] = [];
    for (const task of writes.newTasks.splice(0)) {
      const offers = maySucceed(task) && task.priority === tops.get(task.run) ? this.#offers.get(task.root) : undefined;
      const claimant = offers?.at(-1)?.claimantFor(task.queue);
      const offer = claimant && offers?.pop();
      if (!offer) others.push(task);
      else {
        this.#claimant = claimant;
        this.#chosen.set(task, offer.claim);
        task.claim = offer.claim;
        writes.successors.push(task);
        offer.expect(task);
      }
    }
    for (const task of others) writes.newTasks.push(task);
    if (!this.#claimant) return;
    const priority = writes.successors.reduce((least, task) => Math.min(least, task.priority), Infinity);
    writes.claimant.push({ ...this.#claimant, priority });
  }

  /** The tasks that the statement has claimed, by their claims. */
  claimed({ revision, claimed_at, refused }: Written, runs: ReadonlyMap<string, ActiveRun>): Map<string, ClaimedTask> {
    const claimed = new Map<string, ClaimedTask>();
    if (!this.#claimant || !claimed_at) return claimed;
    const [{ worker, place }, left] = [this.#claimant, new Set(refused)];
    for (const [task, claim] of this.#chosen) {
      if (left.size > 0 && left.has(`${task.run}.${task.id}`)) continue;
      const { id: run_id, definition, options: run_options } = (runs.get(task.run) as ActiveRun).row;
      const fields = { state: 'running', claim, worker, place, started_at: claimed_at } as const;
      claimed.set(claim, Object.assign(task, fields, { run_id, definition, revision, run_options }));
    }
    return claimed;
  }
}
