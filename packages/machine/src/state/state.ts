import { decode, toPlain, type Value } from '@stepwell/expressions';
import type { TaskId } from '../protocol.ts';
import { type Branch, type BranchId, HIDDEN, type Mark, ROOT } from './branch.ts';
import type { Header } from './header.ts';
import { type VariableChange, Variables } from './variables.ts';

/** What is stored: a JSON list of these. A snapshot is such a list, applied to an empty state. */
type Change = ['header', Value] | ['branch', Value] | ['drop', BranchId] | VariableChange;

/** Rough bytes of a branch's record, for weighing a state. */
const BRANCH_BYTES = 300;

/**
 * A run between two events. The machine changes it in place, because copying would make a step's cost grow with the
 * run; it notes what changed, so that only that is stored.
 */
export class State {
  header: Header = { counter: 0, steps: 0, entries: 0, changed: [] };
  readonly variables = new Variables();
  readonly #branches = new Map<BranchId, Branch>();
  readonly #touched = new Set<BranchId>();
  readonly #stored = new Set<BranchId>();

  // These follow from the branches, and are never stored.
  readonly #children = new Map<BranchId, Set<BranchId>>();
  readonly #owners = new Map<TaskId, BranchId>();
  readonly #blocking = new Set<TaskId>();
  readonly #waiting = new Set<TaskId>();
  #queue = new Set<BranchId>();
  /** The tasks that wait for an entry of the journal, the earliest entry last. Some may have ended. */
  readonly #recalls: { readonly entry: number; readonly task: TaskId }[] = [];

  get bytes(): number {
    return this.variables.bytes + this.#branches.size * BRANCH_BYTES;
  }

  get branchCount(): number {
    return this.#branches.size;
  }

  /** How many tasks its branches wait for. */
  get awaitedCount(): number {
    return this.#blocking.size;
  }

  get branches(): Iterable<Readonly<Branch>> {
    return this.#branches.values();
  }

  get inputs(): Value | undefined {
    return this.variables.get(ROOT, 'args');
  }

  /** Where the run's own branch failed or was stopped. */
  get stoppedAt(): Mark | undefined {
    return this.peek(ROOT)?.mark;
  }

  /** All that the run does is wait for a person or a signal. */
  get isWaiting(): boolean {
    if (!this.header.pausedBy)
      return this.#queue.size === 0 && this.#waiting.size > 0 && this.#waiting.size === this.#blocking.size;
    for (const { cursor } of this.#branches.values())
      if (cursor.kind === 'await' && (cursor.recalls ?? cursor.carrier) === undefined && !cursor.isWaiting)
        return false;
    return true;
  }

  /** Whether a completed run has failures that it went past, or mended items that it has not carried on. */
  get hasPastFailures(): boolean {
    if (this.header.altered || this.header.unseen?.some(({ items }) => items > 0)) return true;
    return [...this.variables.of(ROOT).keys()].some((name) => name.startsWith(HIDDEN.past('')));
  }

  /** Call it when a branch's cursor has begun to wait for a task, or has changed how it waits. */
  noteCursor({ cursor }: Branch): void {
    // An item in a batch waits for whatever its carrier does.
    if (!('task' in cursor) || (cursor.kind === 'await' && cursor.carrier !== undefined)) return;
    if (cursor.kind === 'await' && cursor.recalls !== undefined) this.#addRecall(cursor.recalls, cursor.task);
    this.#blocking.add(cursor.task);
    if (cursor.kind === 'await' && cursor.isWaiting) this.#waiting.add(cursor.task);
    else this.#waiting.delete(cursor.task);
  }

  /** The entries of the journal that branches wait for, the earliest last. */
  get recalled(): number[] {
    return this.#recalls.flatMap(({ entry, task }) => (this.#blocking.has(task) ? entry : []));
  }

  /** The task that waits for the earliest of them. */
  get nextRecall(): TaskId | undefined {
    for (let last = this.#recalls.at(-1); last; last = this.#recalls.at(-1)) {
      if (this.#blocking.has(last.task)) return last.task;
      this.#recalls.pop();
    }
    return undefined;
  }

  #addRecall(entry: number, task: TaskId): void {
    let [low, high] = [0, this.#recalls.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#recalls[middle]?.entry ?? 0) > entry) low = middle + 1;
      else high = middle;
    }
    if (this.#recalls[low]?.task !== task) this.#recalls.splice(low, 0, { entry, task });
  }

  nextNumber(): number {
    this.header.counter += 1;
    return this.header.counter;
  }

  /** A branch to read. */
  peek(id: BranchId): Readonly<Branch> | undefined {
    return this.#branches.get(id);
  }

  /** The branch and those around it, innermost first. */
  lineageOf(branch: Readonly<Branch> | undefined): Readonly<Branch>[] {
    const lineage: Readonly<Branch>[] = [];
    for (let one = branch; one; one = one.origin && this.peek(one.origin.parent)) lineage.push(one);
    return lineage;
  }

  /** A branch to change. */
  open(id: BranchId): Branch {
    const branch = this.#branches.get(id);
    if (!branch) throw new Error(`there is no branch ${id}`);
    this.#touched.add(id);
    return branch;
  }

  add(branch: Branch): void {
    this.#branches.set(branch.id, branch);
    this.#touched.add(branch.id);
    if (!branch.origin) return;
    const { parent } = branch.origin;
    this.#children.set(parent, (this.#children.get(parent) ?? new Set<BranchId>()).add(branch.id));
  }

  drop(id: BranchId): void {
    const parent = this.#branches.get(id)?.origin?.parent;
    if (parent !== undefined) this.#children.get(parent)?.delete(id);
    this.#children.delete(id);
    this.#branches.delete(id);
    this.#queue.delete(id);
    this.variables.drop(id);
    if (this.#stored.has(id)) this.#touched.add(id);
    else this.#touched.delete(id);
  }

  childrenOf(id: BranchId): BranchId[] {
    return [...(this.#children.get(id) ?? [])].sort((a, b) => a - b);
  }

  /** Numbers a task or a timer whose outcome goes to this branch. */
  newTask(owner: Branch): TaskId {
    const task = this.nextNumber();
    this.#owners.set(task, owner.id);
    return task;
  }

  ownerOf(task: TaskId): Branch | undefined {
    const id = this.#owners.get(task);
    return id === undefined ? undefined : this.open(id);
  }

  /** The same, to read. */
  peekOwnerOf(task: TaskId): Readonly<Branch> | undefined {
    return this.#branches.get(this.#owners.get(task) ?? -1);
  }

  forgetTask(task: TaskId): void {
    this.#owners.delete(task);
    this.#blocking.delete(task);
    this.#waiting.delete(task);
  }

  /** The branches that can go on, in turn. Iterating also reaches those that are added meanwhile. */
  get queue(): ReadonlySet<BranchId> {
    return this.#queue;
  }

  enqueue(branch: Branch): void {
    branch.turn ??= this.nextNumber();
    this.#queue.add(branch.id);
  }

  dequeue(branch: Branch): void {
    branch.turn = undefined;
    this.#queue.delete(branch.id);
  }

  /** What changed since the state was last stored, as JSON. */
  takeChanges(): string {
    const branches = Array.from(this.#touched, (id) => {
      const branch = this.#branches.get(id);
      return branch ? ['branch', branch] : ['drop', id];
    });
    return this.#take(branches, this.variables.changes());
  }

  /** The whole state, as JSON. */
  takeSnapshot(): string {
    const branches = Array.from(this.#branches.values(), (branch) => ['branch', branch]);
    return this.#take(branches, this.variables.snapshot());
  }

  /** Catches up with changes that `takeChanges` or `takeSnapshot` gave, oldest first. */
  apply(stored: readonly string[]): this {
    for (const json of stored) for (const change of decode(json) as Change[]) this.#applyOne(change);
    const waiting = [...this.#queue].map((id) => this.#branches.get(id) as Branch);
    this.#queue = new Set(waiting.sort((a, b) => (a.turn ?? 0) - (b.turn ?? 0)).map(({ id }) => id));
    this.#markStored();
    return this;
  }

  #applyOne(change: Change): void {
    if (change[0] === 'header') this.header = toPlain(change[1]) as Header;
    else if (change[0] === 'branch') this.#replace(toPlain(change[1]) as Branch);
    else if (change[0] !== 'drop') this.variables.apply(change);
    else {
      for (const task of tasksOf(this.#branches.get(change[1]))) this.forgetTask(task);
      this.drop(change[1]);
    }
  }

  #replace(branch: Branch): void {
    for (const task of tasksOf(this.#branches.get(branch.id))) this.forgetTask(task);
    for (const task of tasksOf(branch)) this.#owners.set(task, branch.id);
    this.add(branch);
    this.noteCursor(branch);
    if (branch.turn === undefined) this.#queue.delete(branch.id);
    else this.#queue.add(branch.id);
  }

  #take(branches: unknown[], variables: Iterable<string>): string {
    const changes = [JSON.stringify([['header', this.header], ...branches]).slice(0, -1), ...variables];
    this.#markStored();
    // Closing the list after the join would copy it all once more.
    changes.push(`${changes.pop()}]`);
    return changes.join(',');
  }

  #markStored(): void {
    for (const id of this.#touched) {
      if (this.#branches.has(id)) this.#stored.add(id);
      else this.#stored.delete(id);
    }
    this.#touched.clear();
    this.variables.markStored();
  }
}

function tasksOf(branch: Branch | undefined): TaskId[] {
  if (!branch) return [];
  const timers = branch.frames.flatMap(({ timer }) => timer ?? []);
  return 'task' in branch.cursor ? [branch.cursor.task, ...timers] : timers;
}
