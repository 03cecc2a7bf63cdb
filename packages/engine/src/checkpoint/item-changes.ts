import { shorten } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import { type Command, errorJson, type Failure, type ItemChange } from '@stepwell/machine';
import {
  type Db,
  type ItemMove,
  type ItemUpdate,
  insertItems,
  moveItems,
  type NewItem,
  placeItems,
  updateItems,
  type Writes,
} from '@stepwell/store';

const MAX_CAUSE_LENGTH = 100;

/** What failures have in common once the words that differ from item to item, such as numbers and URLs, are left out. */
export function causeOf({ code, status, message }: Failure): string {
  const pattern = shorten(message, 1000)
    .replace(/"[^"]*"|'[^']*'|\S*[\d/@\\]\S*/g, '…')
    .replace(/[\s\p{Cc}]+/gu, ' ');
  return shorten(
    `${code.replace(/\p{Cc}/gu, ' ')}${status === undefined ? `: ${pattern}` : ` ${status}`}`,
    MAX_CAUSE_LENGTH,
  ).toWellFormed();
}

/** Rows by their run and their id. */
class ByItem<Row> {
  readonly #runs = new Map<string, Map<number, Row>>();

  of(run: string): Map<number, Row> {
    const rows = this.#runs.get(run) ?? new Map<number, Row>();
    this.#runs.set(run, rows);
    return rows;
  }

  get all(): Row[] {
    return [...this.#runs.values()].flatMap((rows) => [...rows.values()]);
  }
}

/** One checkpoint's changes to the ledger. An item that changes several times in it is written once. */
export class ItemChanges {
  #new = new ByItem<NewItem>();
  /** Those of a fork that has rows already. */
  readonly #placed: NewItem[] = [];
  /** A move acts on the state that the updates before it have left, so it divides them. */
  readonly #earlier: { updates: ItemUpdate[]; move: ItemMove }[] = [];
  #updates = new ByItem<ItemUpdate>();
  /** Some of the updates are of new rows. */
  #updatesNew = false;

  list(run: string, listing: Extract<Command, { kind: 'listItems' }>): void {
    const { fork, from, to, keys, digests, ids, isItem, path, parent, within, stage, state = 'pending' } = listing;
    const added = this.#new.of(run);
    for (let index = from; index < to; index += 1) {
      const key = keys?.[index - from] ?? String(index);
      const [id, digest] = [ids ? ids[index - from] : fork + index, digests?.[index - from] ?? null];
      if (id === null || id === undefined) continue;
      const row: NewItem = {
        run,
        id,
        fork,
        parent,
        is_item: isItem,
        path,
        within,
        key,
        digest,
        stage,
        state,
        trail: '',
      };
      if (ids) this.#placed.push(row);
      else added.set(id, row);
    }
  }

  change(run: string, program: Program, change: ItemChange): void {
    const { id, state, stage, trail, attempts, failure, isDeadInside, isGivenUp, parkedJson, resultJson } = change;
    const updates = this.#updates.of(run);
    const before = updates.get(id);
    const hasOnlyBegun = state === 'running' && !attempts && !failure && !before && this.#earlier.length === 0;
    const added = this.#new.of(run).get(id);
    if (added && hasOnlyBegun) {
      Object.assign(added, { state, stage: stage ?? added.stage, trail: trail?.join('\n') ?? added.trail });
      return;
    }
    this.#updatesNew ||= added !== undefined;
    updates.set(id, {
      run,
      id,
      state,
      stage: stage ?? before?.stage,
      trail: trail?.join('\n') ?? before?.trail,
      attempts: attempts ?? before?.attempts,
      error: failure && errorJson(program, failure),
      cause: failure && state === 'dead' && !isDeadInside ? causeOf(failure) : undefined,
      is_given_up: isGivenUp || undefined,
      sets_parked: parkedJson !== undefined || before?.sets_parked,
      parked: parkedJson === undefined ? before?.parked : parkedJson,
      result: resultJson,
    });
  }

  move(move: ItemMove): void {
    this.#earlier.push({ updates: this.#updates.all, move });
    this.#updates = new ByItem();
  }

  /** Whether `write` needs no statement of its own. */
  get isOneStatement(): boolean {
    return this.#placed.length + this.#earlier.length === 0 && !this.#updatesNew;
  }

  /** Takes what one statement can write now. The updates of rows that it inserts stay for a later one. */
  takeSome(): Pick<Writes, 'newItems' | 'items'> {
    if (this.#placed.length + this.#earlier.length > 0) return { newItems: [], items: [] };
    const [added, updates] = [this.#new, this.#updates.all];
    [this.#new, this.#updates, this.#updatesNew] = [new ByItem(), new ByItem(), false];
    const items = updates.filter((update) => {
      const isEarly = added.of(update.run).has(update.id);
      if (isEarly) this.#updates.of(update.run).set(update.id, update);
      return !isEarly;
    });
    return { newItems: added.all, items };
  }

  /** Writes what has to come first, and gives the rest for the checkpoint's main statement. */
  async write(db: Db): Promise<Pick<Writes, 'newItems' | 'items'>> {
    if (this.isOneStatement) return { newItems: this.#new.all, items: this.#updates.all };
    await insertItems(db, this.#new.all);
    await placeItems(db, this.#placed);
    for (const { updates, move } of this.#earlier) {
      await updateItems(db, updates);
      await moveItems(db, move);
    }
    return { newItems: [], items: this.#updates.all };
  }
}
