import type { Claimant, ClaimedTask, Delivery, TaskRow, Writes, Written } from '@stepwell/store';
import type { ActiveRun } from './active-run.ts';

/** A worker's offer to go on, in the slot of a task that has ended, with the next call of that task's family. */
export interface SlotOffer {
  readonly claim: string;
  /** Undefined once the worker could not begin a task of this queue at once. */
  claimantFor(queue: string): Claimant | undefined;
  /** The checkpoint is about to claim this task. It may yet fail, and choose again. */
  expect(task: TaskRow): void;
  /** Gives the task as soon as its claim is committed, or nothing once none can be. Only the first answer counts. */
  answer(task: ClaimedTask | undefined): void;
}

export type Successor = readonly [offer: SlotOffer, task: ClaimedTask];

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
  readonly #chosen = new Map<TaskRow, SlotOffer>();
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
    // The statement does not see the tasks that it makes ready itself, so none may be passed over here.
    const candidates = new Set<Delivery>(writes.newTasks.filter(maySucceed));
    let top = deliveries.reduce(
      (most, task) => (candidates.has(task) ? most : Math.max(most, task.priority)),
      -Infinity,
    );
    for (const task of ([...candidates] as TaskRow[]).sort((a, b) => b.priority - a.priority)) {
      const offers = task.priority >= top ? this.#offers.get(task.root) : undefined;
      const claimant = offers?.at(-1)?.claimantFor(task.queue);
      const offer = claimant && offers?.pop();
      if (!offer) top = Math.max(top, task.priority);
      else {
        this.#claimant = claimant;
        this.#chosen.set(task, offer);
        task.claim = offer.claim;
        writes.successors.push(task);
        offer.expect(task);
      }
    }
    for (const task of writes.newTasks.splice(0)) if (!this.#chosen.has(task)) writes.newTasks.push(task);
    if (!this.#claimant) return;
    const priority = writes.successors.reduce((least, task) => Math.min(least, task.priority), Infinity);
    writes.claimant.push({ ...this.#claimant, priority });
  }

  /** The tasks that the statement has claimed. */
  claimed({ revision, claimed_at, refused }: Written, runs: ReadonlyMap<string, ActiveRun>): Successor[] {
    const claimed: Successor[] = [];
    if (!this.#claimant || !claimed_at) return claimed;
    const [{ worker, place }, left] = [this.#claimant, new Set(refused)];
    for (const [task, offer] of this.#chosen) {
      if (left.size > 0 && left.has(`${task.run}.${task.id}`)) continue;
      const { id: run_id, definition, options: run_options } = (runs.get(task.run) as ActiveRun).row;
      const fields = { state: 'running', claim: offer.claim, worker, place, started_at: claimed_at } as const;
      claimed.push([offer, Object.assign(task, fields, { run_id, definition, revision, run_options })]);
    }
    return claimed;
  }
}
