import {
  applyEdit,
  copy,
  type Edit,
  encode,
  getKey,
  type Key,
  keyIn,
  type Limits,
  member,
  sizeOf,
  tooLarge,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import type { BranchId } from './branch.ts';

interface Variable {
  value: Value;
  bytes: number;
}

/** How a variable differs from its stored form: wholly, or by these encoded changes. */
type Difference = 'whole' | { changes: string[]; bytes: number };

export type VariableChange =
  | ['set', BranchId, name: string, Value]
  | ['unset', BranchId, name: string]
  | ['append', BranchId, name: string, text: string]
  | ['edit', BranchId, name: string, path: Key[], Edit[]];

/** The run's variables, taken together, would go over their limit. */
export class OutOfRoom extends ValueError {
  constructor(limits: Limits) {
    super(tooLarge(limits, 'this value').message, 'limit');
  }
}

const UNLIMITED = Number.POSITIVE_INFINITY;

/**
 * Every branch's variables, and how they differ from what is stored. Each operation costs time and bytes in proportion
 * to the change alone. One that takes `limits` changes nothing where it would go over them.
 */
export class Variables {
  readonly #branches = new Map<BranchId, Map<string, Variable>>();
  readonly #differences = new Map<BranchId, Map<string, Difference>>();
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  bytesOf(branch: BranchId): number {
    let sum = 0;
    for (const { bytes } of this.#branches.get(branch)?.values() ?? []) sum += bytes;
    return sum;
  }

  get(branch: BranchId, name: string): Value | undefined {
    return this.#branches.get(branch)?.get(name)?.value;
  }

  of(branch: BranchId): ValueMap {
    return new Map(Array.from(this.#branches.get(branch) ?? [], ([name, { value }]) => [name, value]));
  }

  set(branch: BranchId, name: string, value: Value, limits?: Limits): void {
    const before = this.#branches.get(branch)?.get(name)?.bytes ?? 0;
    const bytes = sizeOf(value, this.#room(limits) + before);
    this.#grow(bytes - before, limits);
    entryOf(this.#branches, branch).set(name, { value: copy(value), bytes });
    entryOf(this.#differences, branch).set(name, 'whole');
  }

  unset(branch: BranchId, name: string): void {
    const variable = this.#branches.get(branch)?.get(name);
    if (!variable) return;
    this.#bytes -= variable.bytes;
    this.#branches.get(branch)?.delete(name);
    entryOf(this.#differences, branch).set(name, 'whole');
  }

  append(branch: BranchId, name: string, text: string, limits?: Limits): void {
    const variable = this.#existing(branch, name);
    const added = sizeOf(text) - sizeOf('');
    this.#grow(added, limits);
    variable.bytes += added;
    variable.value += text;
    this.#record(variable, ['append', branch, name, text]);
  }

  edit(branch: BranchId, name: string, path: readonly Key[], edits: readonly Edit[], limits?: Limits): void {
    const variable = this.#existing(branch, name);
    const container = path.reduce(member, variable.value) as Value[] | ValueMap;
    let added = 0;
    for (const edit of edits) {
      const replaced = bytesReplaced(container, edit);
      if (edit[0] === 'delete') added -= replaced;
      else
        added +=
          sizeOf(edit[1], this.#room(limits) + replaced, path.length + 1) + bytesAround(container, edit) - replaced;
      if (added > this.#room(limits)) break;
    }
    this.#grow(added, limits);
    variable.bytes += added;
    const copies = copy(edits as Edit[]) as Edit[];
    this.#record(variable, ['edit', branch, name, [...path], copies]);
    for (const edit of copies) applyEdit(container, edit);
  }

  /** Forgets a branch. Its own `drop` change removes the stored variables. */
  drop(branch: BranchId): void {
    this.#bytes -= this.bytesOf(branch);
    this.#branches.delete(branch);
    this.#differences.delete(branch);
  }

  apply(change: VariableChange): void {
    if (change[0] === 'set') this.set(change[1], change[2], change[3]);
    else if (change[0] === 'unset') this.unset(change[1], change[2]);
    else if (change[0] === 'append') this.append(change[1], change[2], change[3]);
    else this.edit(change[1], change[2], change[3], change[4]);
  }

  *changes(): Generator<string> {
    for (const [branch, differences] of this.#differences) {
      for (const [name, difference] of differences) {
        const value = this.get(branch, name);
        if (difference !== 'whole') yield* difference.changes;
        else yield value === undefined ? encode(['unset', branch, name]) : setting(branch, name, value);
      }
    }
  }

  *snapshot(): Generator<string> {
    for (const [branch, variables] of this.#branches) {
      for (const [name, { value }] of variables) yield setting(branch, name, value);
    }
  }

  markStored(): void {
    this.#differences.clear();
  }

  #record(variable: Variable, change: VariableChange): void {
    const differences = entryOf(this.#differences, change[1]);
    const difference = differences.get(change[2]) ?? { changes: [], bytes: 0 };
    if (difference === 'whole') return;
    const encoded = encode(change);
    difference.changes.push(encoded);
    difference.bytes += encoded.length;
    differences.set(change[2], difference.bytes > variable.bytes ? 'whole' : difference);
  }

  #existing(branch: BranchId, name: string): Variable {
    const variable = this.#branches.get(branch)?.get(name);
    if (!variable) throw new Error(`branch ${branch} has no variable "${name}" to change`);
    return variable;
  }

  #room(limits: Limits | undefined): number {
    return limits ? Math.max(0, limits.variablesBytes - this.#bytes) : UNLIMITED;
  }

  #grow(bytes: number, limits: Limits | undefined): void {
    if (limits && bytes > this.#room(limits)) throw new OutOfRoom(limits);
    this.#bytes += bytes;
  }
}

const setting = (branch: BranchId, name: string, value: Value): string =>
  `["set",${branch},${encode(name)},${encode(value)}]`;

function entryOf<Entry>(maps: Map<BranchId, Map<string, Entry>>, branch: BranchId): Map<string, Entry> {
  const known = maps.get(branch);
  if (known) return known;
  const map = new Map<string, Entry>();
  maps.set(branch, map);
  return map;
}

/** The bytes of an element's key and separators, as `sizeOf` counts them. */
function bytesAround(container: Value[] | ValueMap, edit: Edit): number {
  return Array.isArray(container) ? 1 : sizeOf(keyIn(container, String(edit[2]))) + 2;
}

function bytesReplaced(container: Value[] | ValueMap, edit: Edit): number {
  if (edit[2] === undefined) return 0;
  const old = Array.isArray(container) ? container[Number(edit[2])] : getKey(container, String(edit[2]));
  return old === undefined ? 0 : sizeOf(old) + bytesAround(container, edit);
}
