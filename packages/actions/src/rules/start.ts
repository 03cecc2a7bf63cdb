// What a run must pass to start, and what it then knows of itself.
import {
  checkLimit,
  type Environment,
  type Expression,
  evaluate,
  type Limits,
  toText,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import { checkInputs, checkRef, InputError, type Program } from '@stepwell/language';
import type { TaskId } from '@stepwell/machine';

interface Start {
  readonly inputs: ValueMap;
  readonly ref?: string;
  /** How many runs led to this one. */
  readonly depth?: number;
  readonly isChild?: boolean;
}

/** Returns the inputs with their defaults. Throws an InputError, or a ValueError if too many runs led to this one. */
export function checkStart(program: Program, { inputs, ref, depth = 0, isChild }: Start, limits: Limits): ValueMap {
  checkLimit(limits, 'runDepth', depth, isChild ? 'the chain of child runs' : 'the chain of triggers and child runs');
  checkRef(program, ref);
  return checkInputs(program, inputs, limits);
}

/** Computes a value of the header. Throws an InputError, which calls it `what`, if the inputs do not allow that. */
export function fromInputs<Made = Value>(
  what: string,
  expression: Expression,
  inputs: ValueMap,
  environment: Environment,
  make = (value: Value): Made => value as Made,
): Made {
  const edit = (): never => {
    throw new ValueError('it may not change the inputs');
  };
  try {
    return make(evaluate(expression, { ...environment, read: () => inputs, edit }));
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new InputError(`${what} cannot be made from these inputs: ${error.message}`);
  }
}

/** Null if the workflow has no concurrency key. Throws an InputError if the key cannot be made from the inputs. */
export function concurrencyKey(
  { name, concurrency }: Program,
  inputs: ValueMap,
  environment: Environment,
): string | null {
  if (!concurrency?.key) return null;
  const asText = (value: Value): string => toText(value, environment.limits);
  return fromInputs(`the concurrency key of ${name}`, concurrency.key, inputs, environment, asText);
}

/** What `${run}` reads. */
export function runFacts(
  { id, workflow }: { readonly id: string; readonly workflow: string },
  { ref, debug = false, cwd }: { readonly ref?: string; readonly debug?: boolean; readonly cwd?: string },
  publicUrl: string,
): ValueMap {
  const url = `${publicUrl}/console/runs/${encodeURIComponent(id)}`;
  return new Map(Object.entries({ id, workflow, url, ref: ref ?? null, debug, ...(cwd === undefined ? {} : { cwd }) }));
}

export function idempotencyKey(run: string, task: TaskId): string {
  return `${run}-${task}`;
}
