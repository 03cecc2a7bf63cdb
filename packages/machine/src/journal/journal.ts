import type { ValueMap } from '@stepwell/expressions';
import type { Path, Program } from '@stepwell/language';
import { stepsByPath } from '../context.ts';
import type { Outcome } from '../protocol.ts';
import { HIDDEN, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import type { Note, NoteOf, PastCall, PastItem } from './records.ts';
import { Shelves } from './shelves.ts';

type Row = PastCall | NoteOf<Note['kind']>;

/** The rows are in the order of their entries, and the items in that of their ids. */
export interface JournalContents {
  readonly calls: readonly PastCall[];
  readonly notes: readonly NoteOf<Note['kind']>[];
  readonly items: readonly PastItem[];
}

const BITS = 30;
/** An item's index is needed only while it runs, and is made again if it has been dropped. */
const INDEXED_ITEMS = 20_000;

/** Stands for the path of the approvals that a replay asked for again. */
export const ASKS = '';

function group<Key, One>(map: Map<Key, One[]>, key: Key, one: One): void {
  const list = map.get(key);
  if (list) list.push(one);
  else map.set(key, [one]);
}

/**
 * A run's past as one onward pass sees it. A pass uses each row at most once, and the state holds which it has used, so
 * a journal belongs to one State object and is dropped with it.
 */
export class Journal {
  /** By entry. The driver adds those that the state waits for, and may drop any. */
  readonly outcomes = new Map<number, () => Outcome>();
  readonly version: number | undefined;
  readonly #calls = new Map<number, PastCall>();
  readonly #rowsByItem = new Map<number | null, Row[]>();
  readonly #indexes = new Map<number | null, Shelves<Row>>();
  readonly #items = new Map<number, PastItem>();
  readonly #itemsByFork = new Map<number, PastItem[]>();
  readonly #forks = new Shelves<number>();
  #pool: Shelves<PastCall> | undefined;

  constructor(
    private readonly program: Program,
    private readonly state: State,
    { calls, notes, items }: JournalContents,
  ) {
    this.version = state.header.pass?.version;
    for (const call of calls) this.#calls.set(call.entry, call);
    for (const row of [...calls, ...notes]) group(this.#rowsByItem, row.item, row);
    for (const item of items) {
      const { id, fork, parent, path, digest } = item;
      if (!this.#itemsByFork.has(fork)) this.#forks.add(`${parent} ${digest?.split(':')[0] ?? ''} ${path}`, fork);
      this.#items.set(id, item);
      group(this.#itemsByFork, fork, item);
    }
  }

  call(entry: number): PastCall {
    return this.#calls.get(entry) as PastCall;
  }

  item(id: number): PastItem | undefined {
    return this.#items.get(id);
  }

  itemsOf(fork: number): readonly PastItem[] {
    return this.#itemsByFork.get(fork) ?? [];
  }

  /** A branch's calls at a step: all, those with these arguments, or those of this round that have a key or drew. */
  calls(item: number | null, path: Path, only: { digest?: string; round?: string }, count = 1): PastCall[] {
    const filter = 'round' in only ? `round ${only.round}` : (only.digest ?? 'all');
    return this.#own(item, `call ${filter} ${path}`, count) as PastCall[];
  }

  note<Kind extends Note['kind']>(kind: Kind, item: number | null, path: Path, round: () => string | undefined) {
    if (this.#own(item, `${kind} ${path}`, 1).length === 0) return undefined;
    return this.#own(item, `${kind} ${round()} ${path}`, 1)[0] as NoteOf<Kind> | undefined;
  }

  /** A call with these arguments by any branch that has these keys. Positions in lists do not count as keys. */
  sharedCall(keys: readonly string[], path: Path, digest: string): PastCall | undefined {
    if (!this.#pool) {
      this.#pool = new Shelves();
      for (const call of this.#calls.values())
        this.#pool.add(JSON.stringify([this.#keysOf(call.item), call.path, call.digest]), call);
    }
    return this.#pool.unused(JSON.stringify([keys, path, digest]), this.#isUsed)[0];
  }

  /** The next fork that this branch ran at this step. A fork from before any failure was passed over has no round. */
  fork(parent: number | null, path: Path, round: string | undefined): number | undefined {
    const isUsed = (fork: number): boolean => this.#has(HIDDEN.usedForks, fork);
    const first = (digest: string) => this.#forks.unused(`${parent} ${digest} ${path}`, isUsed)[0];
    return first('') ?? first(round ?? '');
  }

  /** The forks with failed items that this pass has not come to. */
  get unusedForks(): number[] {
    const unused = [...this.#itemsByFork].filter(([fork]) => !this.#has(HIDDEN.usedForks, fork));
    return unused.flatMap(([fork, items]) => (items.some(({ state }) => state === 'dead') ? fork : []));
  }

  use({ entry }: Row): void {
    this.#add(HIDDEN.usedEntries, entry);
  }

  useFork(fork: number): void {
    this.#add(HIDDEN.usedForks, fork);
  }

  readonly #isUsed = ({ entry }: Row): boolean => this.#has(HIDDEN.usedEntries, entry);

  #own(item: number | null, key: string, count: number): Row[] {
    return this.#indexOf(item).unused(key, this.#isUsed, count);
  }

  #indexOf(item: number | null): Shelves<Row> {
    const known = this.#indexes.get(item);
    if (known) return known;
    const index = new Shelves<Row>();
    for (const row of this.#rowsByItem.get(item) ?? []) {
      if ('kind' in row) {
        for (const key of [row.kind, `${row.kind} ${row.facts.round}`]) index.add(`${key} ${row.path}`, row);
        continue;
      }
      const { purpose, key, drawn, round } = row.facts;
      const filters = ['all', row.digest, (key !== undefined || drawn) && `round ${round}`];
      for (const filter of filters) if (filter) index.add(`call ${filter} ${purpose ? ASKS : row.path}`, row);
    }
    if (this.#indexes.size >= INDEXED_ITEMS) this.#indexes.clear();
    this.#indexes.set(item, index);
    return index;
  }

  #keysOf(id: number | null): string[] {
    const item = id === null ? undefined : this.#items.get(id);
    if (!item) return [];
    const step = stepsByPath(this.program).get(item.path);
    return [...this.#keysOf(item.parent), ...(step?.kind === 'fork' && step.over?.key ? [item.key] : [])];
  }

  #word(name: string, at: number): number {
    return Number((this.state.variables.get(ROOT, name) as ValueMap).get(String(Math.floor(at / BITS))) ?? 0);
  }

  #has(name: string, at: number): boolean {
    return (this.#word(name, at) & (1 << (at % BITS))) !== 0;
  }

  #add(name: string, at: number): void {
    const word = this.#word(name, at) | (1 << (at % BITS));
    this.state.variables.edit(ROOT, name, [], [['set', word, String(Math.floor(at / BITS))]]);
  }
}
