import { encode, isNumber, shorten, type Value, type ValueMap } from '@stepwell/expressions';
import type { Program, Step } from '@stepwell/language';
import { lineageOfStep } from '@stepwell/machine';
import type { Selector } from './file/schema.ts';
import { matches } from './match.ts';
import { nameOf, stepNamed } from './steps.ts';

/** Where in a family of runs something happened. */
export interface Spot {
  readonly program: Program;
  /** It is in the run under test, and not in a child. */
  readonly isRoot: boolean;
  readonly step: Step;
  readonly item: string | null;
}

/** One attempt at an action. */
export interface Call extends Spot {
  readonly action: string;
  readonly args: ValueMap;
}

/** Keys are text, though YAML reads `item: 3` as a number. */
export function keyPattern(item: Value): Value {
  return isNumber(item) ? String(item) : item;
}

export function isAt({ step, workflow, item }: Selector, spot: Spot): boolean {
  if (item !== undefined && !matches(keyPattern(item), spot.item, 'whole')) return false;
  if (workflow !== undefined && workflow !== spot.program.name) return false;
  if (step === undefined) return true;
  if (workflow === undefined && !spot.isRoot) return false;
  const named = stepNamed(spot.program, step);
  return lineageOfStep(spot.program, spot.step.path).some((outer) => outer === named);
}

export function selects(selector: Selector, call: Call): boolean {
  const { call: action = call.action, args } = selector;
  return action === call.action && isAt(selector, call) && (args === undefined || matches(args, call.args, 'part'));
}

export function describeSpot({ program, isRoot, step, item }: Spot): string {
  return `${nameOf(program, step)}${item === null ? '' : ` [${item}]`}${isRoot ? '' : ` in ${program.name}`}`;
}

export function inline(value: Value): string {
  return shorten(encode(value), 200);
}

export function describeSelector({ call, step, workflow, item, args }: Selector): string {
  const words = [
    call ?? 'call',
    step !== undefined && `at "${step}"`,
    workflow !== undefined && `in ${workflow}`,
    item !== undefined && `for the item ${inline(item)}`,
    args !== undefined && `with ${inline(args)}`,
  ];
  return words.filter(Boolean).join(' ');
}
