import type { Command } from '@stepwell/machine';
import {
  type AttemptChange,
  type AttemptsAt,
  changeAttempts,
  type Db,
  markReplayed,
  type Reparking,
  repark,
} from '@stepwell/store';

type Change = Extract<Command, { kind: 'replayAttempts' | 'replaceAttempt' | 'moveAttempt' | 'repark' }>;

/** What a replay changes in rows that earlier checkpoints have written. */
export class JournalChanges {
  readonly #replayed: AttemptsAt[] = [];
  readonly #attempts: AttemptChange[] = [];
  readonly #parked: Reparking[] = [];

  add(run: string, change: Change): void {
    if (change.kind === 'repark') this.#parked.push({ run, id: change.id, parked: change.parkedJson });
    else if (change.kind === 'replayAttempts')
      this.#replayed.push(...Array.from(new Set(change.paths), (path) => ({ run, item: change.item, path })));
    else this.#attempts.push({ run, entry: change.entry, item: 'item' in change ? change.item : undefined });
  }

  get isEmpty(): boolean {
    return this.#replayed.length + this.#attempts.length + this.#parked.length === 0;
  }

  /** Call it before the checkpoint's own attempts are written. */
  async write(db: Db): Promise<void> {
    if (this.isEmpty) return;
    await markReplayed(db, this.#replayed);
    await changeAttempts(db, this.#attempts);
    await repark(db, this.#parked);
  }
}
