import type { ValueMap } from '@stepwell/expressions';
import { APPROVE_ACTION, callsOf, type Path, type Program } from '@stepwell/language';
import { stepsByPath } from '../program.ts';
import type { Outcome } from '../protocol.ts';
import { hasRowKeys } from '../replay/picks.ts';
import { HIDDEN, ROOT } from '../state/branch.ts';
import type { State } from '../state/state.ts';
import { type Note, type NoteOf, type PastCall, type PastItem, splitDigest } from './records.ts';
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

const identityOf = ({ facts, digest }: PastCall): string | null => facts.identity ?? digest;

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
  readonly #volatile = new Set<Path>();
  #pool: Shelves<PastCall> | undefined;
  #approvals: Map<number, PastCall[]> | undefined;

  constructor(
    private readonly program: Program,
    private readonly state: State,
    { calls, notes, items }: JournalContents,
  ) {
    this.version = state.header.pass?.version;
    for (const call of calls) this.#calls.set(call.entry, call);
    for (const { path, facts } of calls) if (facts.identity) this.#volatile.add(path);
    for (const row of [...calls, ...notes]) group(this.#rowsByItem, row.item, row);
    for (const item of items) {
      const { id, fork, parent, path, digest } = item;
      if (!this.#itemsByFork.has(fork)) this.#forks.add(`${parent} ${splitDigest(digest).round} ${path}`, fork);
      this.#items.set(id, item);
      group(this.#itemsByFork, fork, item);
    }
  }

  call(entry: number): PastCall {
    return this.#calls.get(entry) as PastCall;
  }

  item(id: number | null): PastItem | undefined {
    return id === null ? undefined : this.#items.get(id);
  }

  /** Whether arguments at this step have depended on a call's key or draws. */
  isVolatile(path: Path): boolean {
    return this.#volatile.has(path);
  }

  itemsOf(fork: number): readonly PastItem[] {
    return this.#itemsByFork.get(fork) ?? [];
  }

  /** A branch's calls at a step: all, those with these arguments, or those of this round. */
  calls(item: number | null, path: Path, only: { identity?: string; round?: string }, count = 1): PastCall[] {
    const filter = 'round' in only ? `round ${only.round}` : 'identity' in only ? only.identity : 'all';
    return this.#own(item, `call ${filter} ${path}`, count) as PastCall[];
  }

  note<Kind extends Note['kind']>(kind: Kind, item: number | null, path: Path, round: () => string | undefined) {
    if (this.#own(item, `${kind} ${path}`, 1).length === 0) return undefined;
    return this.#own(item, `${kind} ${round()} ${path}`, 1)[0] as NoteOf<Kind> | undefined;
  }

  /** It is never used up, since a step that is tried again finds the same. */
  lastNote<Kind extends Note['kind']>(kind: Kind, item: number | null, path: Path, round: string | undefined) {
    return this.#own(item, `${kind} ${round} ${path}`, Infinity).at(-1) as NoteOf<Kind> | undefined;
  }

  /** The approvals of this item and of those inside it. */
  approvalsUnder(id: number): readonly PastCall[] {
    if (!this.#approvals) {
      this.#approvals = new Map();
      const paths = callsOf(this.program, APPROVE_ACTION);
      for (const call of this.#calls.values()) {
        if (!paths.includes(call.path)) continue;
        for (let row = this.item(call.item); row; row = this.item(row.parent)) group(this.#approvals, row.id, call);
      }
    }
    return this.#approvals.get(id) ?? [];
  }

  /** The calls with these arguments by any branch that has these keys. Positions in lists do not count as keys. */
  sharedCalls(keys: readonly string[], path: Path, identity: string | undefined, count: number): PastCall[] {
    if (!this.#pool) {
      this.#pool = new Shelves();
      for (const call of this.#calls.values())
        this.#pool.add(JSON.stringify([this.#keysOf(call.item), call.path, identityOf(call)]), call);
    }
    return this.#pool.unused(JSON.stringify([keys, path, identity ?? '']), this.#isUsed, count);
  }

  /** The next fork that this branch ran at this step. A fork from before any failure was passed over has no round. */
  fork(parent: number | null, path: Path, round: string | undefined): number | undefined {
    const isUsed = (fork: number): boolean => this.#has(HIDDEN.usedForks, fork);
    const first = (digest: string) => this.#forks.unused(`${parent} ${digest} ${path}`, isUsed)[0];
    return first('') ?? first(round ?? '');
  }

  /** The forks with failed items that this pass has not come to, but for those inside an item that it has left dead. */
  unusedForks(isChosen: (id: number) => boolean): number[] {
    const isUsed = (fork: number): boolean => this.#has(HIDDEN.usedForks, fork);
    const isInHeld = (item: PastItem | undefined): boolean =>
      item !== undefined &&
      ((item.state === 'dead' && isUsed(item.fork) && !isChosen(item.id)) || isInHeld(this.item(item.parent)));
    return [...this.#itemsByFork].flatMap(([fork, items]) =>
      !isUsed(fork) && items.some(({ state }) => state === 'dead') && !isInHeld(items[0]) ? fork : [],
    );
  }

  hasUnusedCall(paths: ReadonlySet<Path>): boolean {
    return [...this.#calls.values()].some((call) => paths.has(call.path) && !this.#isUsed(call));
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
      const { purpose, round } = row.facts;
      for (const filter of ['all', identityOf(row), `round ${round}`])
        if (filter) index.add(`call ${filter} ${purpose ? ASKS : row.path}`, row);
    }
    if (this.#indexes.size >= INDEXED_ITEMS) this.#indexes.clear();
    this.#indexes.set(item, index);
    return index;
  }

  #keysOf(id: number | null): string[] {
    const item = this.item(id);
    if (!item) return [];
    const step = stepsByPath(this.program).get(item.path);
    return [...this.#keysOf(item.parent), ...(hasRowKeys(step) ? [item.key] : [])];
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
