import type { Edit, Limits, Place, Scope, Value } from '@stepwell/expressions';
import type { Context } from './context.ts';
import { type Draws, drawsOfMove } from './journal/draws.ts';
import { type Branch, type BranchId, ROOT } from './state/branch.ts';

/** The variables as one branch sees them: it reads those of the branches around it, and writes its own or shared ones. */
export class BranchScope implements Scope {
  readonly limits: Limits;

  /** `given` holds names that exist for one expression only. Without `draws`, it has those of the move. */
  constructor(
    private readonly context: Context,
    private readonly branch: Readonly<Branch>,
    private readonly given?: ReadonlyMap<string | undefined, Value>,
    private readonly draws?: Draws,
  ) {
    this.limits = context.world.limits;
  }

  get now(): number {
    return (this.draws ?? drawsOfMove(this.context, this.branch)).now();
  }

  get random(): () => number {
    return () => (this.draws ?? drawsOfMove(this.context, this.branch)).random();
  }

  pace(isLong?: boolean): void {
    this.context.world.pace?.(isLong);
  }

  read(name: string): Value | undefined {
    if (this.given?.has(name)) return this.given.get(name);
    const { state, world } = this.context;
    for (
      let branch: Branch | undefined = this.branch;
      branch;
      branch = branch.origin && state.peek(branch.origin.parent)
    ) {
      const value = state.variables.get(branch.id, name);
      if (value !== undefined) return value;
    }
    if (name === 'trigger') return new Map();
    return name === 'run' ? world.run() : undefined;
  }

  note(message: string): void {
    const { cursor, origin, item = null } = this.branch;
    const body = origin && this.context.step(origin.fork, 'fork').bodies[origin.index];
    this.context.result.notes.push({ path: 'path' in cursor ? cursor.path : (body ?? ''), item, message });
  }

  write(name: string, value: Value): void {
    this.#noteChange();
    this.context.state.variables.set(this.#owner(name), name, value, this.limits);
  }

  /** Writes past the limit on variables, so that the failure to stay within it can itself be caught. */
  writeRegardless(name: string, value: Value): void {
    this.context.state.variables.set(this.#owner(name), name, value);
  }

  append(name: string, text: string): void {
    this.context.state.variables.append(this.#own(name), name, text, this.limits);
  }

  edit({ name, path }: Place, edits: readonly Edit[]): void {
    this.context.state.variables.edit(this.#own(name), name, path, edits, this.limits);
  }

  /** A replay has to take back what a handler changes, by whatever kind of step. */
  #noteChange(): void {
    const { mark, frames } = this.branch;
    if (mark && frames.some((frame) => frame.kind === 'try' && frame.phase !== 'body')) mark.isAltered = true;
  }

  #owner(name: string): BranchId {
    let owner = this.branch;
    const { state } = this.context;
    // An item that runs after its fan-out has ended has its own copy of what it shared with a branch that is gone.
    const isShared = ({ id, origin }: Branch): boolean =>
      origin !== undefined &&
      this.context.step(origin.fork, 'fork').shared.includes(name) &&
      state.variables.get(id, name) === undefined;
    while (owner.origin && isShared(owner)) owner = state.peek(owner.origin.parent) as Branch;
    if (owner.id === ROOT && !state.header.changed.includes(name)) state.header.changed.push(name);
    return owner.id;
  }

  /** Changing an outer variable that is not shared changes the branch's own copy of it. */
  #own(name: string): BranchId {
    this.#noteChange();
    const owner = this.#owner(name);
    const isOwn = this.context.state.variables.get(owner, name) !== undefined && !this.given?.has(name);
    if (!isOwn) this.write(name, this.read(name) ?? null);
    return owner;
  }
}
