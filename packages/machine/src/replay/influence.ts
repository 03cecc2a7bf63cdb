// Which steps can behave differently once failed items are mended. It follows variables forward through the Program, and
// errs towards "can".
import { type Expression, rootVariable, walk } from '@stepwell/expressions';
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import { orderOf, stepsByPath } from '../program.ts';
import { cyclesAround } from './cycles.ts';
import { type Picking, picksIn } from './picks.ts';

export interface Sources {
  /** Forks and child calls that will give other results, or other steps that are themselves different now. */
  readonly steps: ReadonlySet<Path>;
  /** Those of `steps` whose failure was caught, and may now not happen. */
  readonly caught?: ReadonlySet<Path>;
  readonly variables?: readonly string[];
  /** Leaves out that a step or an item may fail on data that differs. */
  readonly failsOnlyByRaise?: boolean;
  /** Follows only values into other values, and not which steps run. */
  readonly isDataOnly?: boolean;
  /** Leaves out the results of `steps`, and what they write to these variables. */
  readonly butFor?: ReadonlySet<string>;
  /** Where `args` is among those, the inputs that are as they were. */
  readonly sameInputs?: readonly string[];
}

export interface Influence {
  /** The steps that read something that can differ. */
  readonly readers: Set<Path>;
  /** The steps that can run more or less often, because a switch or a list around them can differ. */
  readonly steered: Set<Path>;
  /** The steps that an earlier `return` or a caught failure may have kept from running. */
  readonly gated: Set<Path>;
  /** The steps of each `except` that a `raise` which can differ leads to. */
  readonly provoked: Set<Path>;
  /** The fan-outs whose list can differ. */
  readonly relisted: Set<Path>;
  /** The variables to which each step writes what can differ. */
  readonly written: Map<Path, Set<string>>;
  /** Where steps take a part of something that can differ. */
  readonly picks: Map<Expression, Picking & { readonly path: Path }>;
}

/** The variables that can differ, and these marks, which no expression can spell. */
type Differing = Set<string>;
const LAST_RESULT = '#last';
/** A `return` may be decided differently, or a failure inside the `try` around here, or a jump. */
const [RETURN, FAILURE, LOOP_JUMP] = ['#return', '#failure', '#loop'];
/** With its target. It steers the steps up to there, or those that it leads back over. */
const [JUMP_ON, JUMP_BACK] = ['#jump on ', '#jump back '];
const hasJump = (differing: Differing): boolean =>
  [...differing].some((name) => name === LOOP_JUMP || name.startsWith(JUMP_ON) || name.startsWith(JUMP_BACK));
/** That failure may be a `raise`. */
const RAISE = '#raise';

interface Within {
  readonly isSteered: boolean;
  readonly isInTry: boolean;
  /** The branch can come to the step more than once. */
  readonly isRepeated: boolean;
  /** By something before the innermost step that repeats. */
  readonly isGated: boolean;
  readonly isProvoked: boolean;
}

const TOP: Within = { isSteered: false, isInTry: false, isRepeated: false, isGated: false, isProvoked: false };

export function traceInfluence(program: Program, sources: Sources): Influence {
  return new Tracer(program, sources).trace();
}

class Tracer {
  readonly #found: Influence = {
    readers: new Set(),
    steered: new Set(),
    gated: new Set(),
    provoked: new Set(),
    relisted: new Set(),
    written: new Map(),
    picks: new Map(),
  };
  readonly #steps: ReadonlyMap<Path, Step>;
  /** A jump can pass over an assignment, so in a file that has one, no assignment makes a variable sure again. */
  readonly #hasJumps: boolean;
  /** A step has changed `args`. */
  #writesInputs = false;
  #readCount = 0;

  constructor(
    private readonly program: Program,
    private readonly sources: Sources,
  ) {
    this.#steps = stepsByPath(program);
    this.#hasJumps = program.steps.some(({ next }) => next && next.kind !== 'end');
  }

  trace(): Influence {
    this.#list(this.program.first, new Set(this.sources.variables), TOP);
    return this.#found;
  }

  #list(first: Path | null, differing: Differing, within: Within): void {
    const steps: Step[] = [];
    for (let step = this.#steps.get(first ?? ''); step; step = this.#steps.get(step.following ?? '')) steps.push(step);
    const isInCycle = ({ path }: Step): boolean =>
      cyclesAround(this.program, path).some((start) => steps.some((step) => step.path === start));
    const [from, to] = [steps.findIndex(isInCycle), steps.findLastIndex(isInCycle) + 1];
    this.#inOrder(steps.slice(0, Math.max(from, 0)), differing, within);
    if (to > 0) repeat(differing, (own) => this.#inOrder(steps.slice(from, to), own, within));
    for (const { path } of steps) differing.delete(JUMP_BACK + path);
    this.#inOrder(steps.slice(to), differing, within);
    for (const { path } of steps) differing.delete(JUMP_ON + path);
  }

  #inOrder(steps: readonly Step[], differing: Differing, within: Within): void {
    for (const step of steps) {
      const isRetried = step.guard?.retry !== undefined && step.kind !== 'call';
      if (isRetried)
        repeatInside(differing, within, (again, inside) => this.#step(step, again, { ...inside, isInTry: true }));
      else this.#step(step, differing, within);
      if (isRetried && !within.isInTry) for (const mark of [FAILURE, RAISE]) differing.delete(mark);
    }
  }

  #step(step: Step, differing: Differing, around: Within): void {
    differing.delete(JUMP_ON + step.path);
    const mayBeCutOff = differing.has(RETURN) || differing.has(FAILURE);
    const isRepeated = around.isRepeated || cyclesAround(this.program, step.path).length > 0;
    const isSteered = around.isSteered || hasJump(differing) || (isRepeated && mayBeCutOff);
    const isGated = around.isGated || mayBeCutOff;
    if (around.isProvoked) this.#found.provoked.add(step.path);
    if (isSteered) this.#found.steered.add(step.path);
    if (isGated) this.#found.gated.add(step.path);
    const within = { ...around, isSteered };
    const isUnsure = ((isSteered || isGated) && !this.sources.isDataOnly) || this.sources.steps.has(step.path);
    const reads = (...expressions: (Expression | undefined)[]): boolean =>
      this.#reads(step, expressions, differing, within, isUnsure);
    const write = (name: string | undefined, differs: boolean): void => {
      this.#writesInputs ||= name === 'args';
      if (name !== undefined && (differs || isUnsure)) this.#mark(step, name, differing, step.kind !== 'assign');
      else if (name !== undefined && !this.#hasJumps && !within.isInTry) differing.delete(name);
    };

    switch (step.kind) {
      case 'assign':
        for (const { target, value } of step.assignments) write(target, reads(value));
        break;
      case 'return':
        reads(step.value);
        if (isUnsure) differing.add(RETURN);
        break;
      case 'raise':
        if ((reads(step.value) || isUnsure) && within.isInTry) differing.add(FAILURE).add(RAISE);
        break;
      case 'call': {
        const differs = reads(step.args, ...(step.operands ?? []));
        write(step.result, differs);
        write(LAST_RESULT, differs);
        if (isSteered && within.isInTry && !this.sources.failsOnlyByRaise) differing.add(FAILURE);
        break;
      }
      case 'block':
        this.#list(step.first, differing, within);
        break;
      case 'switch': {
        const inside = { ...within, isSteered: reads(...step.cases.map(({ condition }) => condition)) || isUnsure };
        const before = new Set(differing);
        for (const { body } of step.cases) {
          const own = new Set(before);
          this.#list(body, own, inside);
          for (const name of own) differing.add(name);
        }
        break;
      }
      case 'loop': {
        const differs = reads(step.over.list) || this.sources.steps.has(step.path);
        const wasJumping = differing.has(LOOP_JUMP);
        repeatInside(differing, within, (own, inside) => {
          if (differs) for (const name of [step.over.as, step.over.index ?? step.over.as]) own.add(name);
          this.#list(step.first, own, { ...inside, isSteered: isSteered || differs });
        });
        if (!wasJumping) differing.delete(LOOP_JUMP);
        break;
      }
      case 'try':
        this.#try(step, differing, within);
        break;
      case 'fork':
        write(step.result, this.#fork(step, differing, within, reads(step.over?.list, step.over?.key)));
        if (step.result !== undefined) write(LAST_RESULT, differing.has(step.result));
        break;
      default:
        step.kind satisfies 'nothing' | 'cancel';
    }

    if (this.sources.caught?.has(step.path)) differing.add(FAILURE);
    const { next } = step;
    // A jump from inside the step passes over its own `next`.
    if (!next || !(isUnsure || hasJump(differing))) return;
    if (next.kind !== 'step') differing.add(next.kind === 'end' ? RETURN : LOOP_JUMP);
    else if (orderOf(this.program, next.path) > orderOf(this.program, step.path)) differing.add(JUMP_ON + next.path);
    else differing.add(JUMP_BACK + next.path);
  }

  /** Says whether the expressions read what can differ. What they then change in place can differ too. */
  #reads(
    step: Step,
    expressions: readonly (Expression | undefined)[],
    differing: Differing,
    { isInTry }: Within,
    isUnsure: boolean,
  ): boolean {
    let differs = false;
    const changed: string[] = [];
    const same = new Set<Expression>();
    const picks = new Map(expressions.flatMap((expression) => (expression ? picksIn(expression) : [])));
    const visit = (part: Expression): void => {
      if (part.kind === 'access' && this.#isSameInput(part)) same.add(part).add(part.base);
      if (same.has(part)) return;
      differs ||= part.kind === 'variable' && differing.has(part.name);
      const pick = picks.get(part);
      if (pick && differing.has(pick.from)) this.#found.picks.set(part, { ...pick, path: step.path });
      const name = part.kind === 'call' ? rootVariable(part) : undefined;
      if (name !== undefined) changed.push(name);
    };
    for (const expression of expressions) if (expression) walk(expression, visit);
    if (differs) this.#found.readers.add(step.path);
    if (differs) this.#readCount += 1;
    if (differs && isInTry && !this.sources.failsOnlyByRaise) differing.add(FAILURE);
    if (differs || isUnsure) for (const name of changed) this.#mark(step, name, differing);
    this.#writesInputs ||= changed.includes('args');
    return differs;
  }

  #mark({ path }: Step, name: string, differing: Differing, isResult = false): void {
    const { steps, butFor } = this.sources;
    if (butFor && steps.has(path) && (isResult || butFor.has(name))) return;
    differing.add(name);
    this.#found.written.set(path, (this.#found.written.get(path) ?? new Set<string>()).add(name));
  }

  #isSameInput({ base, keys }: Extract<Expression, { kind: 'access' }>): boolean {
    const key = keys[0]?.key;
    const isInput = base.kind === 'variable' && base.name === 'args' && key?.kind === 'literal';
    return isInput && !this.#writesInputs && (this.sources.sameInputs?.includes(String(key.value)) ?? false);
  }

  #try(step: StepOf<'try'>, differing: Differing, within: Within): void {
    const wasFailing = differing.has(FAILURE);
    const wasRaising = differing.delete(RAISE);
    // Even without `except`, a `finally` may start after any step of the body.
    this.#list(step.body, differing, { ...within, isInTry: true });
    if (step.except) {
      const { as, body } = step.except;
      const isProvoked = differing.delete(RAISE) || within.isProvoked;
      const own = new Set(differing);
      if (as !== undefined && (differing.has(FAILURE) || this.sources.steps.has(body))) own.add(as);
      else if (as !== undefined) own.delete(as);
      this.#list(body, own, {
        ...within,
        isProvoked,
        isInTry: within.isInTry || step.finally !== undefined,
      });
      for (const name of own) differing.add(name);
    }
    if (wasRaising) differing.add(RAISE);
    if (!wasFailing && !within.isInTry) for (const mark of [FAILURE, RAISE]) differing.delete(mark);
    if (step.finally !== undefined) this.#list(step.finally, differing, within);
  }

  /** Says whether its `result` can differ. */
  #fork(step: StepOf<'fork'>, differing: Differing, within: Within, hasOtherItems: boolean): boolean {
    const { over, shared, bodies, plan, path } = step;
    const isSource = this.sources.steps.has(path);
    if (hasOtherItems) this.#found.relisted.add(path);
    let hasOtherResults = hasOtherItems || isSource;
    if (isSource && this.#usesShared(step)) for (const name of shared) differing.add(name);
    repeatInside(differing, within, (outer, around) => {
      // The steps of a graph pass their results on through the fork itself.
      const isSteered = within.isSteered || hasOtherItems || (plan !== undefined && outer.size > 0);
      if (plan && isSteered) for (const name of shared) outer.add(name);
      for (const body of bodies) {
        const own = new Set(outer);
        for (const name of [LAST_RESULT, over?.as, over?.index]) own.delete(name ?? '');
        if (hasOtherItems && over) own.add(over.as).add(over.index ?? over.as);
        const isInTry = within.isInTry && (step.onError !== 'ignore' || step.tolerate !== undefined);
        const inside = { ...around, isSteered, isInTry, isRepeated: within.isRepeated || over !== undefined };
        const readsBefore = this.#readCount;
        this.#list(body, own, inside);
        const hasOtherYield = this.#reads(step, [step.yield], own, inside, false);
        // A branch that reads what can differ may also fail, or cease to.
        const hasRead = this.#readCount > readsBefore && !this.sources.failsOnlyByRaise;
        const mayFail = hasRead || (plan !== undefined && own.size > outer.size);
        hasOtherResults ||= mayFail || hasOtherYield || own.has(LAST_RESULT) || hasJump(own);
        for (const name of [...shared, RETURN]) if (own.has(name)) outer.add(name);
        for (const mark of [FAILURE, RAISE]) if (isInTry && own.has(mark)) outer.add(mark);
        if (mayFail) for (const name of shared) outer.add(name);
      }
    });
    if (isSource) for (const name of shared) differing.add(name);
    if (isSource && this.#hasReturn(step)) {
      differing.add(RETURN);
      this.#found.readers.add(path);
    }
    return hasOtherResults;
  }

  /** Whether the fork's branches do more with their shared variables than add to them. */
  #usesShared(step: StepOf<'fork'>): boolean {
    if (step.plan) return false;
    const probe = new Tracer(this.program, { steps: new Set() });
    probe.#fork(step, new Set(step.shared), TOP, false);
    return [...probe.#found.readers].some((path) => this.#steps.get(path)?.kind !== 'assign');
  }

  #hasReturn({ path }: Step): boolean {
    return this.program.steps.some(
      (step) => (step.kind === 'return' || step.next?.kind === 'end') && step.path.startsWith(`${path}/`),
    );
  }
}

/** Goes through steps that can run any number of times, until they make nothing more differ. */
function repeat(differing: Differing, once: (differing: Differing) => void): void {
  for (let size = -1; size < differing.size; ) {
    size = differing.size;
    const own = new Set(differing);
    once(own);
    for (const name of own) differing.add(name);
  }
}

/** The same for the inside of a step. What may cut the whole step off does not steer its rounds. */
function repeatInside(
  differing: Differing,
  within: Within,
  once: (differing: Differing, inside: Within) => void,
): void {
  const outer = [RETURN, FAILURE].filter((mark) => differing.delete(mark));
  repeat(differing, (own) => once(own, { ...within, isRepeated: true, isGated: within.isGated || outer.length > 0 }));
  for (const mark of outer) differing.add(mark);
}
