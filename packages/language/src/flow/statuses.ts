import { childrenOf, type Expression, rootVariable, walkOf } from '@stepwell/expressions';
import type { StepOf } from '../program.ts';
import { type ControlFlow, LAST_RESULT, type Point } from './control-flow.ts';
import { Liveness, type Write } from './liveness.ts';
import { type Call, type Need, needsOf, needsOfChange, partsOf } from './needs.ts';

const STATUS_KEYS: readonly unknown[] = ['status', 'statusCode', 'exitCode'];

/** Knows what a file does with the status, or the exit code, of each call. A result that is passed on whole says nothing. */
export class Statuses {
  #deciding?: Liveness;
  #reading?: Liveness;

  constructor(private readonly flow: ControlFlow) {}

  /** It reaches a condition or the run's output, directly or through variables. */
  isHandled(call: StepOf<'call'>): boolean {
    this.#deciding ??= new Liveness(this.flow, { own: decisiveNeeds, writes });
    return isNeeded(this.#deciding, call);
  }

  /** Some expression reads it, if only for a log line. */
  isRead(call: StepOf<'call'>): boolean {
    this.#reading ??= new Liveness(this.flow, {
      own: ({ evaluates }) => evaluates.flatMap((one) => needsOf(one)),
      writes,
    });
    return isNeeded(this.#reading, call);
  }
}

function isNeeded(liveness: Liveness, { path, result = LAST_RESULT }: StepOf<'call'>): boolean {
  return [result, LAST_RESULT].some((name) =>
    liveness.neededAfter(path, name).some(([key]) => STATUS_KEYS.includes(key)),
  );
}

function decisiveNeeds({ evaluates, isDecisive, isLogLine }: Point): Need[] {
  if (isLogLine) return [];
  return [...(isDecisive ? evaluates : []), ...partsOf(evaluates).flatMap(conditionsIn)].flatMap((one) => needsOf(one));
}

/** The test of `a ? b : c`, those in an arrow function, and what `&&` or `||` puts in front of a change, as in `a && array.push(b, c)`. */
function conditionsIn(part: Expression): Expression[] {
  if (part.kind === 'choice') return [part.test];
  const { list, arrow } = walkOf(part) ?? {};
  if (part.kind === 'call' && list && arrow) {
    // A test that reads a parameter means something only together with its list.
    const isTest = ['list.filter', 'list.find'].includes(part.name);
    const elements = isTest ? [arrow.body] : conditionsWithin(arrow.body);
    return [{ kind: 'call', name: 'list.some', args: [list, { ...arrow, body: { kind: 'list', elements } }] }];
  }
  if (part.kind !== 'chain') return [];
  const guarded = part.rest.findLastIndex(
    ({ operator, operand }) => ['&&', '||'].includes(operator) && changesIn([operand]).length > 0,
  );
  return childrenOf(part).slice(0, guarded + 1);
}

/** An arrow function's conditions come with its call. */
function conditionsWithin(part: Expression): Expression[] {
  return part.kind === 'arrow' ? [] : [...conditionsIn(part), ...childrenOf(part).flatMap(conditionsWithin)];
}

function changesIn(expressions: readonly Expression[]): Call[] {
  return partsOf(expressions).filter((part): part is Call => part.kind === 'call' && part.inPlace === true);
}

function writes({ sets, evaluates }: Point): Write[] {
  return [
    ...Array.from(sets, ([name, value]): Write => [name, (keys) => needsOf(value, keys)]),
    ...changesIn(evaluates).map((change): Write => [rootVariable(change) ?? '', (keys) => needsOfChange(change, keys)]),
  ];
}
