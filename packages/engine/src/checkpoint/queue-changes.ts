import { Refusal } from '@stepwell/machine';
import {
  type Db,
  findItemOfRun,
  type OpenRun,
  type OpenTask,
  releaseCheckouts,
  settleItems,
  type Writes,
} from '@stepwell/store';

export function itemRunRefusal({ id, queue }: Pick<OpenRun, 'id' | 'queue'>): Refusal {
  return new Refusal(
    `Run ${id} is one attempt at an item of the queue "${queue}", which tries its items again itself. For a dead letter: stepwell queues retry ${queue}`,
  );
}

/** What a checkpoint means for the shared queues. */
export class QueueChanges {
  readonly #endedScripts: OpenTask[] = [];

  /** However a script's attempt ends, what it has left checked out goes back. */
  endAttempt(task: OpenTask): void {
    if (task.action === 'script.run') this.#endedScripts.push(task);
  }

  /** A pool's script that was cut off after it had committed or aborted its item must not do that item again. */
  async hasSettledItself(db: Db, run: OpenRun): Promise<boolean> {
    if (run.queue === null || run.kind !== 'script') return false;
    return (await findItemOfRun(db, run.key))?.state !== 'checked_out';
  }

  /** A completed run has committed its item, and what failed inside it is replayed as in any other run. */
  reopen(root: OpenRun): void {
    if (root.queue === null || !root.finished_at) return;
    if (root.status !== 'completed') throw itemRunRefusal(root);
    root.queue = null;
  }

  get hasEndedScripts(): boolean {
    return this.#endedScripts.length > 0;
  }

  /** Call it after `writes` are written. Says whether a pool may now have work. */
  async write(db: Db, writes: Writes): Promise<boolean> {
    const hasReleased = this.#endedScripts.length > 0 && (await releaseCheckouts(db, this.#endedScripts));
    const ended = writes.runs.filter(({ queue, finished_at }) => queue !== null && finished_at).map(({ key }) => key);
    if (ended.length > 0) await settleItems(db, ended);
    return hasReleased || ended.length > 0;
  }
}
