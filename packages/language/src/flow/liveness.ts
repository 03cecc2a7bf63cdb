import type { Path } from '../program.ts';
import type { ControlFlow, Point } from './control-flow.ts';
import { type Need, partsOf } from './needs.ts';

/** A set of needs, one bit each. */
type Facts = bigint;

/** A variable that a point writes, and what a later need of it asks of the variables before the point. */
export type Write = readonly [name: string, trace: (keys: Need['keys']) => readonly Need[]];

interface Rules {
  /** What a point needs, whatever comes after it. */
  own(point: Point): readonly Need[];
  writes?(point: Point): readonly Write[];
}

/** `node: ${node.next}` in a loop would ask for ever deeper parts, so a variable with many needs gets coarser ones. */
const maxKeys = (needs: number): number => (needs < 64 ? 8 : needs < 128 ? 1 : 0);

interface Variable {
  all: Facts;
  readonly needs: Map<string, { readonly keys: Need['keys']; readonly bit: Facts }>;
}

/** Knows which parts of which variables are still needed at each point, by working backwards from where they are used. */
export class Liveness {
  readonly #variables = new Map<string, Variable>();
  readonly #live = new Map<Point, Facts>();
  #count = 0n;

  constructor(
    private readonly flow: ControlFlow,
    rules: Rules,
  ) {
    this.#solve(rules);
  }

  /** The parts of a variable that are needed once a call or a fork has ended. */
  neededAfter(path: Path, name: string): Need['keys'][] {
    const end = this.flow.endOf(path);
    return this.#keysIn((end && this.#live.get(end)) ?? 0n, name);
  }

  /** Whether it is needed where a step starts or, without one, at any point. */
  isNeededAt(path: Path | undefined, name: string): boolean {
    const entry = path === undefined ? undefined : this.flow.entryOf(path);
    return entry ? this.#keysIn(this.#live.get(entry) ?? 0n, name).length > 0 : this.#variables.has(name);
  }

  #keysIn(facts: Facts, name: string): Need['keys'][] {
    const variable = this.#variables.get(name);
    if (!variable || (facts & variable.all) === 0n) return [];
    return [...variable.needs.values()].filter(({ bit }) => (facts & bit) !== 0n).map(({ keys }) => keys);
  }

  #bit({ name, keys }: Need): Facts {
    const variable = this.#variables.get(name) ?? { all: 0n, needs: new Map() };
    this.#variables.set(name, variable);
    const id = JSON.stringify(keys);
    const known = variable.needs.get(id);
    if (known) return known.bit;
    const most = maxKeys(variable.needs.size);
    if (keys.length > most) return this.#bit({ name, keys: keys.slice(0, most) });
    const bit = 1n << this.#count++;
    variable.needs.set(id, { keys, bit });
    variable.all |= bit;
    return bit;
  }

  #facts(needs: readonly Need[]): Facts {
    return needs.reduce((facts, need) => facts | this.#bit(need), 0n);
  }

  #allOf(names: Iterable<string>): Facts {
    return [...names].reduce((facts, name) => facts | (this.#variables.get(name)?.all ?? 0n), 0n);
  }

  #solve(rules: Rules): void {
    const { points } = this.flow;
    const before = new Map<Point, Point[]>(points.map((point) => [point, []]));
    for (const point of points) {
      for (const later of [...point.next, ...point.onError]) before.get(later)?.push(point);
    }
    const writes = new Map(points.map((point) => [point, rules.writes?.(point)]));
    const carried = new Map<Point, Facts>();
    const union = (some: readonly Point[]): Facts =>
      some.reduce((facts, point) => facts | (this.#live.get(point) ?? 0n), 0n);
    // Later steps go first, so that straight code settles in one pass.
    const pending = points.slice();
    const isPending = new Set(pending);
    for (let point = pending.pop(); point; point = pending.pop()) {
      isPending.delete(point);
      // Needs only grow, so each is carried over a point once.
      const known = this.#live.get(point);
      const later = union(point.next);
      const fresh = later & ~(carried.get(point) ?? 0n);
      carried.set(point, later);
      const passing = fresh & ~this.#allOf(point.sets.keys()) & (point.keeps ? this.#allOf(point.keeps) : -1n);
      let live = (known ?? this.#facts(rules.own(point))) | passing | union(point.onError);
      for (const [name, trace] of writes.get(point) ?? [])
        live |= this.#facts(this.#keysIn(fresh, name).flatMap(trace));
      if (live === known) continue;
      this.#live.set(point, live);
      for (const earlier of before.get(point) ?? []) {
        if (isPending.size < isPending.add(earlier).size) pending.push(earlier);
      }
    }
  }
}

/** Needs each variable, whole, wherever an expression names it. */
export const READS: Rules = {
  own: ({ evaluates }) =>
    partsOf(evaluates).flatMap((part) => (part.kind === 'variable' ? [{ name: part.name, keys: [] }] : [])),
};
