import { type Expression, literal } from '@stepwell/expressions';
import { listOf, variable } from '../build.ts';
import type { Iteration, Path, RetryPolicy, Step, StepOf } from '../program.ts';

/** A point in the control flow. */
export interface Point {
  readonly evaluates: readonly Expression[];
  /** What it evaluates are conditions, or the run's output. */
  readonly isDecisive: boolean;
  /** What it evaluates is only logged. */
  readonly isLogLine?: boolean;
  /** The variables that it overwrites, each with its value where the file computes that. */
  readonly sets: ReadonlyMap<string, Expression | undefined>;
  /** Where present, no other variable's value passes this point. */
  readonly keeps?: readonly string[];
  /** The loop or the fork of which it begins a round or a branch. */
  readonly begins?: Path;
  readonly next: Point[];
  /** Where control can go before this point has overwritten anything. */
  readonly onError: readonly Point[];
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
export const LAST_RESULT = '#last';
/** Stands for the value of a `raise`, on its way to an `except`. */
const RAISED = '#raised';

/** Stands for the list that a loop or a fan-out goes over. */
const listName = (path: Path): string => `#list ${path}`;

type Setting = readonly [name: string | undefined, value?: Expression];

const setting = (...settings: Setting[]): Point['sets'] =>
  new Map(settings.flatMap(([name, value]) => (name === undefined ? [] : [[name, value] as const])));

/** The order in which a flow file's steps can run, with jumps, loops and error handlers. */
export class ControlFlow {
  readonly points: Point[] = [];
  readonly #steps: ReadonlyMap<Path, Step>;
  readonly #entries = new Map<Path, Point>();
  readonly #ends = new Map<Path, Point>();

  constructor(steps: readonly Step[], first: Path | null) {
    this.#steps = new Map(steps.map((step) => [step.path, step]));
    this.#link(first, { after: this.#point(), onError: [] });
  }

  /** Where control is once a call or a fork has ended. */
  endOf(path: Path): Point | undefined {
    return this.#ends.get(path);
  }

  entryOf(path: Path): Point | undefined {
    return this.#entries.get(path);
  }

  #point(parts: Partial<Point> = {}): Point {
    const point = { evaluates: [], isDecisive: false, sets: setting(), next: [], onError: [], ...parts };
    this.points.push(point);
    return point;
  }

  #entry(path: Path): Point {
    const point = this.#entries.get(path) ?? this.#point();
    this.#entries.set(path, point);
    return point;
  }

  #evaluation(
    expressions: readonly (Expression | undefined)[],
    next: Point[],
    { onError }: Pick<Exits, 'onError'>,
    more: Partial<Point> = {},
  ): Point {
    return this.#point({ evaluates: expressions.filter((one) => one !== undefined), next, onError, ...more });
  }

  /** Links a list of steps, and gives the point where it starts. */
  #link(first: Path | null, exits: Exits): Point {
    for (let step = this.#steps.get(first ?? ''); step; step = this.#steps.get(step.following ?? '')) {
      const policy = step.kind === 'call' ? step.policy : undefined;
      const onError = [...this.#retryCondition(step.guard?.retry ?? policy?.retry), ...exits.onError];
      const body = this.#body(step, { ...exits, after: this.#successor(step, exits), onError });
      const keys = [step.guard?.lock?.key, (step.guard?.throttle ?? policy?.throttle)?.key];
      this.#entry(step.path).next.push(keys.some(Boolean) ? this.#evaluation(keys, [body], exits) : body);
    }
    return first === null ? exits.after : this.#entry(first);
  }

  /** In `when`, `error` is the failure and not a variable of that name. */
  #retryCondition(retry: RetryPolicy | undefined): Point[] {
    if (!retry?.when) return [];
    const condition = this.#point({ evaluates: [retry.when], isDecisive: true });
    return [this.#point({ sets: setting(['error', variable(RAISED)]), next: [condition] })];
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
        return this.#evaluation([step.value], [], exits, { isDecisive: true });
      case 'raise':
        return this.#evaluation([step.value], [...exits.onError], exits, { sets: setting([RAISED, step.value]) });
      case 'block':
        return this.#link(step.first, exits);
      case 'assign':
        return step.assignments.reduceRight(
          (next, { target, value }) => this.#evaluation([value], [next], exits, { sets: setting([target, value]) }),
          after,
        );
      case 'call':
        this.#ends.set(step.path, after);
        return this.#evaluation([step.args], [after], exits, {
          sets: setting([step.result], [LAST_RESULT]),
          isLogLine: step.action === 'sys.log',
        });
      case 'switch': {
        const bodies = step.cases.map(({ body }) => this.#link(body, exits));
        const conditions = step.cases.map(({ condition }) => condition);
        return this.#evaluation(conditions, [...bodies, after], exits, { isDecisive: true });
      }
      case 'loop': {
        const head = this.#point({ next: [after] });
        const body = this.#link(step.first, { ...exits, after: head, onBreak: after, onContinue: head });
        head.next.push(
          this.#point({ sets: setting(...this.#element(step.path, step.over)), begins: step.path, next: [body] }),
        );
        return this.#evaluation([step.over.list], [head], exits, this.#list(step.path, step.over));
      }
      case 'try':
        return this.#try(step, exits);
      case 'fork':
        return this.#fork(step, exits);
    }
  }

  /** A loop computes its list once, so later changes to the variables in it do not reach its elements. */
  #list(path: Path, over: Iteration | undefined): Partial<Point> {
    return over ? { sets: setting([listName(path), over.list]) } : {};
  }

  #element(path: Path, over: Iteration | undefined): Setting[] {
    if (!over) return [];
    const base = variable(listName(path));
    return [[over.as, { kind: 'access', base, keys: [{ key: literal(0) }] }], [over.index]];
  }

  #try(step: StepOf<'try'>, exits: Exits): Point {
    const cleanUp = step.finally === undefined ? undefined : this.#link(step.finally, exits);
    const inner = cleanUp
      ? { ...exits, after: cleanUp, onError: [cleanUp], cleanUps: [cleanUp, ...(exits.cleanUps ?? [])] }
      : exits;
    if (!step.except) return this.#link(step.body, inner);
    const handler = this.#point({
      sets: setting([step.except.as, variable(RAISED)], [RAISED]),
      next: [this.#link(step.except.body, inner)],
    });
    return this.#link(step.body, { ...inner, onError: cleanUp ? [handler, cleanUp] : [handler] });
  }

  #fork(step: StepOf<'fork'>, exits: Exits): Point {
    const results = step.result === undefined ? [] : [step.result, LAST_RESULT];
    const joined = this.#evaluation([], [exits.after], exits, {
      sets: setting(...results.map((name): Setting => [name])),
    });
    this.#ends.set(step.path, joined);
    const start = this.#evaluation([step.over?.list, step.limit], [joined], exits, this.#list(step.path, step.over));
    // Only shared variables outlive a branch, and any other branch may still read them.
    const left = this.#point({ keeps: step.shared, next: [start] });
    const given = listOf([step.yield ?? variable(LAST_RESULT)]);
    const collected = this.#point({
      sets: setting(...results.map((name): Setting => [name, given])),
      keeps: [],
      next: [exits.after],
    });
    const end = this.#evaluation([step.yield], [left, collected], { onError: [left] });
    for (const first of step.bodies) {
      const body = this.#link(first, { after: end, onError: [left], onContinue: end });
      const keyed = this.#evaluation([step.over?.key], [body], { onError: [] });
      start.next.push(
        this.#point({
          sets: setting(...this.#element(step.path, step.over), [LAST_RESULT]),
          begins: step.path,
          next: [keyed],
        }),
      );
    }
    return start;
  }
}
