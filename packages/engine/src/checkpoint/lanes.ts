import { Batcher, type Gather } from '../batcher.ts';
import type { Input } from './inputs.ts';
import type { StateCache } from './state-cache.ts';

const WIDE_BRANCHES = 32;

/** Batches wide runs apart from the others, so that a small run's step does not wait for a fan-out's checkpoint. */
export class Lanes<Result> {
  readonly #narrow: Batcher<Input, Result>;
  readonly #wide: Batcher<Input, Result>;
  /** A family changes lanes only when it has no input under way, which keeps its inputs in order. */
  readonly #underWay = new Map<string, { readonly isWide: boolean; inputs: number }>();

  constructor(
    private readonly cache: StateCache,
    commit: (inputs: Input[], gather: Gather<Input>) => Promise<Result>,
  ) {
    this.#narrow = new Batcher(commit);
    this.#wide = new Batcher(commit);
  }

  isWide(run: string): boolean {
    return this.#underWay.get(run)?.isWide ?? (this.cache.peek(run)?.state.branchCount ?? 0) > WIDE_BRANCHES;
  }

  async add(input: Input, bytes: number): Promise<Result> {
    const family = this.#underWay.get(input.root) ?? { isWide: this.isWide(input.run), inputs: 0 };
    this.#underWay.set(input.root, family);
    family.inputs += 1;
    try {
      return await (family.isWide ? this.#wide : this.#narrow).add(input, bytes);
    } finally {
      family.inputs -= 1;
      if (family.inputs === 0) this.#underWay.delete(input.root);
    }
  }
}
