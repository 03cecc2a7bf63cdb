import { childrenOf, type Expression, rootVariable, walk } from '@stepwell/expressions';
import type { Iteration, Path, Step, StepOf } from '../program.ts';

/** A set of facts, one bit each: "this variable will be read", or "the status of this variable will be read". */
type Facts = bigint;

/** A point in the control flow. */
interface Point {
  reads: Facts;
  overwrites: Facts;
  /** Where the first fact holds after this point, the second holds before it. */
  readonly implications: [Facts, Facts][];
  readonly next: Point[];
  /** Where control can go before this point has overwritten anything. */
  readonly onError: Point[];
  live: Facts;
}

interface Exits {
  readonly after: Point;
  readonly onError: readonly Point[];
  readonly onBreak?: Point;
  readonly onContinue?: Point;
  /** The `finally` steps that a jump may pass through. */
  readonly cleanUps?: readonly Point[];
}

/** Stands for a branch's last call result, which a fan-out's `result` collects. */
const LAST_RESULT = '#last';
const STATUS_KEYS: readonly unknown[] = ['status', 'statusCode', 'exitCode'];
const EVERYTHING: Facts = -1n;

/** Knows which values a later step may still read, following jumps, loops and error handlers. */
export class Liveness {
  readonly #steps: ReadonlyMap<Path, Step>;
  readonly #points: Point[] = [];
  readonly #entries = new Map<Path, Point>();
  readonly #ends = new Map<Path, readonly Point[]>();
  readonly #bits = new Map<string, Facts>();

  constructor(steps: readonly Step[], first: Path | null) {
    this.#steps = new Map(steps.map((step) => [step.path, step]));
    this.#link(first, { after: this.#point(), onError: [] });
    this.#solve();
  }

  isReadAfter(fork: Path, name: string): boolean {
    return this.#holdsAfter(fork, this.#fact(name));
  }

  isStatusRead(call: StepOf<'call'>): boolean {
    return this.#holdsAfter(call.path, this.#status(call.result) | this.#status(LAST_RESULT));
  }

  #holdsAfter(path: Path, facts: Facts): boolean {
    return this.#ends.get(path)?.some(({ live }) => (live & facts) !== 0n) ?? false;
  }

  #fact(name: string | undefined): Facts {
    if (name === undefined) return 0n;
    const bit = this.#bits.get(name) ?? 1n << BigInt(this.#bits.size);
    this.#bits.set(name, bit);
    return bit;
  }

  #status(...names: (string | undefined)[]): Facts {
    return names.reduce((facts, name) => facts | this.#fact(name && `${name}.status`), 0n);
  }

  #all(...names: (string | undefined)[]): Facts {
    return names.reduce((facts, name) => facts | this.#fact(name) | this.#status(name), 0n);
  }

  #point(parts: Partial<Point> = {}): Point {
    const point = { reads: 0n, overwrites: 0n, implications: [], next: [], onError: [], live: 0n, ...parts };
    this.#points.push(point);
    return point;
  }

  #entry(path: Path): Point {
    const point = this.#entries.get(path) ?? this.#point();
    this.#entries.set(path, point);
    return point;
  }

  /** A point that evaluates expressions. */
  #evaluation(expressions: readonly (Expression | undefined)[], next: Point[], { onError }: Exits): Point {
    const point = this.#point({ next, onError: [...onError] });
    const visit = (part: Expression): void => {
      if (part.kind === 'variable') point.reads |= this.#fact(part.name);
      point.reads |= this.#status(...statusOwners(part));
      const added = part.kind === 'call' && part.inPlace ? part.args.at(-1) : undefined;
      if (added) point.implications.push([this.#status(rootVariable(part)), this.#status(...sourcesOf(added))]);
    };
    for (const expression of expressions) if (expression) walk(expression, visit);
    return point;
  }

  /** Links a list of steps, and gives the point where it starts. */
  #link(first: Path | null, exits: Exits): Point {
    for (let step = this.#steps.get(first ?? ''); step; step = this.#steps.get(step.following ?? '')) {
      const body = this.#body(step, { ...exits, after: this.#successor(step, exits) });
      const keys = [
        step.guard?.lock?.key,
        (step.guard?.throttle ?? (step.kind === 'call' ? step.policy.throttle : undefined))?.key,
      ];
      this.#entry(step.path).next.push(keys.some(Boolean) ? this.#evaluation(keys, [body], exits) : body);
    }
    return first === null ? exits.after : this.#entry(first);
  }

  #successor({ next, following }: Step, exits: Exits): Point {
    if (!next) return following === null ? exits.after : this.#entry(following);
    const target =
      next.kind === 'step'
        ? this.#entry(next.path)
        : { break: exits.onBreak, continue: exits.onContinue, end: undefined }[next.kind];
    return this.#point({ next: [...(exits.cleanUps ?? []), ...(target ? [target] : [])] });
  }

  #body(step: Step, exits: Exits): Point {
    const { after } = exits;
    switch (step.kind) {
      case 'nothing':
      case 'cancel':
        return this.#evaluation([], [after], exits);
      case 'return':
      case 'raise':
        return this.#evaluation([step.value], [], exits);
      case 'block':
        return this.#link(step.first, exits);
      case 'assign':
        return step.assignments.reduceRight((next, { target, value }) => {
          const point = this.#evaluation([value], [next], exits);
          point.overwrites = this.#all(target);
          point.implications.push([this.#status(target), this.#status(...sourcesOf(value))]);
          return point;
        }, after);
      case 'call': {
        this.#ends.set(step.path, [after]);
        const point = this.#evaluation([step.args, step.policy.retry?.when], [after], exits);
        point.overwrites = this.#all(step.result, LAST_RESULT);
        return point;
      }
      case 'switch': {
        const bodies = step.cases.map(({ body }) => this.#link(body, exits));
        return this.#evaluation(
          step.cases.map(({ condition }) => condition),
          [...bodies, after],
          exits,
        );
      }
      case 'loop': {
        const head = this.#point({ next: [after] });
        const body = this.#link(step.first, { ...exits, after: head, onBreak: after, onContinue: head });
        head.next.push(this.#binding(step.over, body));
        return this.#evaluation([step.over.list], [head], exits);
      }
      case 'try':
        return this.#try(step, exits);
      case 'fork':
        return this.#fork(step, exits);
    }
  }

  #binding(over: Iteration | undefined, body: Point): Point {
    const implications: [Facts, Facts][] = [
      [this.#status(over?.as), this.#status(...(over ? sourcesOf(over.list) : []))],
    ];
    return this.#point({ overwrites: this.#all(over?.as, over?.index), implications, next: [body] });
  }

  #try(step: StepOf<'try'>, exits: Exits): Point {
    const cleanUp = step.finally === undefined ? undefined : this.#link(step.finally, exits);
    const inner = cleanUp
      ? { ...exits, after: cleanUp, onError: [cleanUp], cleanUps: [cleanUp, ...(exits.cleanUps ?? [])] }
      : exits;
    if (!step.except) return this.#link(step.body, inner);
    const handler = this.#point({ overwrites: this.#all(step.except.as), next: [this.#link(step.except.body, inner)] });
    return this.#link(step.body, { ...inner, onError: cleanUp ? [handler, cleanUp] : [handler] });
  }

  #fork(step: StepOf<'fork'>, exits: Exits): Point {
    const joined = this.#point({
      overwrites: this.#all(step.result, step.result && LAST_RESULT),
      next: [exits.after],
      onError: [...exits.onError],
    });
    this.#ends.set(step.path, [joined]);
    const start = this.#evaluation([step.over?.list, step.limit], [joined], exits);
    // Only shared variables outlive a branch, and any other branch may still read them.
    const left = this.#point({ overwrites: ~this.#all(...step.shared), next: [start] });
    const given = step.yield ? sourcesOf(step.yield) : [LAST_RESULT];
    const collected = this.#point({
      overwrites: EVERYTHING,
      implications: [[this.#status(step.result, step.result && LAST_RESULT), this.#status(...given)]],
      next: [exits.after],
    });
    const end = this.#evaluation([step.yield], [left, collected], { after: left, onError: [left] });
    for (const first of step.bodies) {
      const body = this.#link(first, { after: end, onError: [left], onContinue: end });
      const begun = this.#binding(step.over, this.#evaluation([step.over?.key], [body], { after: end, onError: [] }));
      begun.overwrites |= this.#all(LAST_RESULT);
      start.next.push(begun);
    }
    return start;
  }

  #solve(): void {
    const before = new Map<Point, Point[]>(this.#points.map((point) => [point, []]));
    for (const point of this.#points) {
      for (const later of [...point.next, ...point.onError]) before.get(later)?.push(point);
    }
    const union = (points: readonly Point[]): Facts => points.reduce((facts, { live }) => facts | live, 0n);
    // Later steps go first, so that straight code settles in one pass.
    const pending = this.#points.slice();
    const isPending = new Set(pending);
    for (let point = pending.pop(); point; point = pending.pop()) {
      isPending.delete(point);
      const later = union(point.next);
      let live = point.reads | (later & ~point.overwrites) | union(point.onError);
      for (const [given, implied] of point.implications) if (later & given) live |= implied;
      if (live === point.live) continue;
      point.live = live;
      for (const earlier of before.get(point) ?? []) {
        if (isPending.size < isPending.add(earlier).size) pending.push(earlier);
      }
    }
  }
}

/** The keys of a result that hold other things than results. */
const CONTENT_KEYS: readonly unknown[] = ['body', 'headers', 'stdout', 'output'];

/** The variables whose call results the value of an expression may be, or may contain. */
function sourcesOf(expression: Expression): string[] {
  if (expression.kind === 'variable') return [expression.name];
  if (expression.kind === 'access') {
    const isContent = expression.keys.some(({ key }) => key.kind === 'literal' && CONTENT_KEYS.includes(key.value));
    return isContent ? [] : sourcesOf(expression.base);
  }
  if (expression.kind === 'choice') return [expression.yes, expression.no].flatMap(sourcesOf);
  const isComputed =
    expression.kind === 'call'
      ? /^(json|text|math|base64|time)\./.test(expression.name)
      : expression.kind === 'template';
  return isComputed ? [] : childrenOf(expression).flatMap(sourcesOf);
}

/** The variables whose status `r.status`, `pages[i].statusCode` or `map.get(r, "status")` reads. */
function statusOwners(expression: Expression): string[] {
  const isStatus = (key?: Expression): boolean => key?.kind === 'literal' && STATUS_KEYS.includes(key.value);
  if (expression.kind === 'access') return isStatus(expression.keys.at(-1)?.key) ? sourcesOf(expression) : [];
  if (expression.kind !== 'call' || !['map.get', 'list.pluck'].includes(expression.name)) return [];
  const [owner, key] = expression.args;
  return owner && isStatus(key) ? sourcesOf(owner) : [];
}
