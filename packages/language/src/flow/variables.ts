import { type Expression, rootVariable, suggest, walk } from '@stepwell/expressions';
import type { Path } from '../program.ts';
import type { Diagnostics } from '../source/diagnostics.ts';

/** Where a branch comes from. */
interface Origin {
  readonly outer: VariableScope;
  readonly fork: Path;
  readonly shared: readonly string[];
  /** For the call of a batch: the scope of its items, none of whose variables it has. */
  readonly items?: VariableScope;
}

/** The variables that the run, or one branch body, sets and reads. */
export class VariableScope {
  readonly #defined = new Set<string>();
  /** The first place where each variable is assigned or changed in place. */
  readonly #writes = new Map<string, number>();
  readonly #changing = new Set<string>();
  readonly #reads: [name: string, offset: number][] = [];
  readonly #reserved: [name: string, offset: number][] = [];
  readonly #branches: VariableScope[] = [];

  constructor(
    private readonly offsets: ReadonlyMap<Expression, number>,
    private readonly origin?: Origin,
  ) {}

  branch(fork: Path, shared: readonly string[]): VariableScope {
    const scope = new VariableScope(this.offsets, { outer: this, fork, shared });
    this.#branches.push(scope);
    return scope;
  }

  /** The scope of a call that the items of this scope share. */
  batch(): VariableScope {
    const origin = this.origin as Origin;
    const scope = new VariableScope(this.offsets, { ...origin, items: this });
    origin.outer.#branches.push(scope);
    return scope;
  }

  /** Gives a name that the language itself sets, such as a fan-out's `as`. */
  bind(...names: (string | undefined)[]): this {
    for (const name of names) if (name !== undefined) this.#defined.add(name);
    return this;
  }

  write(name: string, offset: number, { defines = true, repeats = false } = {}): void {
    if (this.origin?.shared.includes(name)) {
      this.origin.outer.write(name, offset, { defines, repeats: true });
      return;
    }
    if (repeats || !defines || this.#defined.has(name)) this.#changing.add(name);
    if (defines) this.#defined.add(name);
    if (!this.#writes.has(name)) this.#writes.set(name, offset);
  }

  /** Notes what an expression reads and changes. `given` are names that exist for this expression alone. */
  use(expression: Expression, given: readonly (string | undefined)[] = []): Expression {
    walk(expression, (part) => {
      if (part.kind === 'variable' && !given.includes(part.name)) {
        this.#reads.push([part.name, this.offsets.get(part) ?? 0]);
      }
      const changed = part.kind === 'call' ? rootVariable(part) : undefined;
      if (changed !== undefined) this.write(changed, this.#firstOffset(part), { defines: false });
    });
    return expression;
  }

  /** Notes a place where a tool gives the name a meaning, so that no variable may have it. */
  reserve(name: string, offset: number): void {
    this.#reserved.push([name, offset]);
  }

  /** Reports variables that nothing sets, and writes that would be lost when their branch ends. */
  check(diagnostics: Diagnostics, isReadAfter: (fork: Path, name: string) => boolean): void {
    for (const [name, offset] of this.#reads) {
      const variety = this.#varietyOf(name);
      if (variety) {
        const message = `"${name}" ${variety}, and a batch is one call for many items`;
        diagnostics.error(offset, message, 'put it in "of", and read the list that "as" names');
      } else if (!this.#sees(name)) diagnostics.error(offset, `unknown variable "${name}"`, this.#advise(name));
    }
    for (const [name, offset] of this.#reserved) {
      const message = `here "${name}" is the tool's own, and hides the variable "${name}"`;
      if (this.#sees(name)) diagnostics.error(offset, message, 'give the variable another name');
    }
    if (this.origin) {
      const { outer, fork } = this.origin;
      for (const [name, offset] of this.#writes) {
        if (!outer.#sees(name) || !isReadAfter(fork, name)) continue;
        const message = `"${name}" is changed inside a parallel step and read after it, but is not shared`;
        diagnostics.error(offset, message, `add "shared: [${name}]" to the parallel step, or use another name here`);
      }
    }
    for (const branch of this.#branches) branch.check(diagnostics, isReadAfter);
  }

  /** The variables that are given a value at one place, outside any loop. */
  constants(): string[] {
    return [...this.#defined].filter((name) => !this.#changing.has(name));
  }

  /** The variables that the branches of a fork read, and those inside them. */
  readsOf(fork?: Path): string[] {
    const branches = this.#branches.filter(({ origin }) => fork === undefined || origin?.fork === fork);
    return [...new Set(branches.flatMap((branch) => [...branch.#reads.map(([name]) => name), ...branch.readsOf()]))];
  }

  isSetAnywhere(name: string): boolean {
    return this.#defined.has(name) || this.#branches.some((branch) => branch.isSetAnywhere(name));
  }

  /** For the call of a batch: why the variable may have another value for each of its items. */
  #varietyOf(name: string): string | undefined {
    if (!this.origin?.items) return undefined;
    if (this.origin.items.#defined.has(name)) return "is each item's own";
    for (let origin: Origin | undefined = this.origin; origin; origin = origin.outer.origin)
      if (origin.shared.includes(name)) return 'is shared, so it changes while a batch fills';
    return undefined;
  }

  #sees(name: string): boolean {
    return this.#defined.has(name) || (this.origin ? this.origin.outer.#sees(name) : false);
  }

  #visible(): string[] {
    return [...this.#defined, ...(this.origin ? this.origin.outer.#visible() : [])];
  }

  #advise(name: string): string | undefined {
    if (this.#branches.some((branch) => branch.#writes.has(name))) {
      return `a parallel step sets it, but a branch's variables are its own unless "shared" lists them`;
    }
    if (name === 'step' || name === 'secrets')
      return `"${name}" can be read only in the "args" of a call or the "env" of a command`;
    return name === 'undefined' ? 'write null' : suggest(name, this.#visible());
  }

  #firstOffset(expression: Expression): number {
    let first: number | undefined;
    walk(expression, (part) => {
      first ??= this.offsets.get(part);
    });
    return first ?? 0;
  }
}
