// What every attempt does before and after its action, on a worker and in `stepwell test` alike.

import {
  bounded,
  checkLimit,
  checkLists,
  decode,
  describe,
  type Expression,
  encode,
  fromPlain,
  holdsMask,
  type Limits,
  type Scope,
  type Value,
  ValueError,
  type ValueMap,
  walk,
} from '@stepwell/expressions';
import { type Program, type Step, secretName, WORKER_ENV } from '@stepwell/language';
import { computeDeferred, type Failure } from '@stepwell/machine';
import type { Action, Toolbox } from '../action.ts';
import { ActionError, messageOf, timedOut } from '../errors.ts';
import { pageRequest } from '../http/pages/request.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { withoutSeals } from '../secrets/unseal.ts';

/** The declared secrets that a step's arguments read on the worker, but for the arguments in `except`. */
export function secretsRead(step: Step | undefined, { program }: Secrets, except: readonly string[] = []): string[] {
  if (step?.kind !== 'call' || !step.operands) return [];
  const isLeftOut = (key: Expression): boolean => key.kind === 'literal' && except.includes(String(key.value));
  const parts = step.args.kind === 'map' ? step.args.entries.filter(([key]) => !isLeftOut(key)).flat() : [step.args];
  const variables = new Set<string>();
  for (const part of parts) walk(part, (one) => one.kind === 'variable' && variables.add(one.name));
  const names = program.secrets.map(({ name }) => name);
  return names.filter((name) => variables.has(secretName(name)) || variables.has(WORKER_ENV));
}

const isHttp = (step: Step | undefined): boolean => step?.kind === 'call' && step.action.startsWith('http.');

const sentByProgram = new WeakMap<Program, string[]>();

/** The secrets that any HTTP step sends. A server that got one from one step may return it to another. */
function sentOverHttp(program: Program, secrets: Secrets): string[] {
  const sent = sentByProgram.get(program) ?? program.steps.filter(isHttp).flatMap((step) => secretsRead(step, secrets));
  sentByProgram.set(program, sent);
  return sent;
}

/** Completes the stored arguments with the secrets and the environment that they read. */
export function argumentsFor(
  action: Pick<Action, 'signsInWith' | 'isOutward'> | undefined,
  { program, step }: { readonly program: Program; readonly step: Step | undefined },
  storedJson: string,
  secrets: Secrets,
  environment: Omit<Scope, 'read' | 'edit'>,
): ValueMap {
  if (isHttp(step) && program.secrets.length > 0) secrets.results.expect(sentOverHttp(program, secrets));
  const decoded = decode(storedJson) as ValueMap;
  const stored = action?.isOutward && holdsMask(storedJson) ? withoutSeals(decoded, secrets) : decoded;
  if (step?.kind !== 'call') return stored;
  const complete = (args: ValueMap): ValueMap => (isHttp(step) ? pageRequest(args, step.pages) : args);
  if (!step.operands) return complete(stored);
  for (const name of secretsRead(step, secrets, action?.signsInWith)) secrets.give(name);
  const names = new Map(secrets.program.secrets.map(({ name }) => [secretName(name), name]));
  const read = (name: string): Value =>
    name === WORKER_ENV ? fromPlain(secrets.environment()) : secrets.read(names.get(name) ?? name);
  const args = computeDeferred(step.args, stored, environment, read);
  if (args instanceof Map) return complete(args);
  throw new ValueError(`"args" must be a map, but is ${describe(args)}`);
}

export function toolboxOf(step: Step | undefined, finders: Omit<Toolbox, 'tools'>): Toolbox | undefined {
  return step?.kind === 'call' && step.tools ? { tools: step.tools, ...finders } : undefined;
}

/** Masks a result and checks it against the limits. Returns it with its JSON and that JSON's size. */
export function keepResult(
  result: Value,
  secrets: Secrets,
  limits: Limits,
): { value: Value; json: string; bytes: number } {
  const value = secrets.results.hide(checkLists(bounded(result, limits), limits));
  const json = encode(value);
  const bytes = Buffer.byteLength(json);
  checkLimit(limits, 'valueBytes', bytes, 'the result');
  return { value, json, bytes };
}

export function stepTimedOut(afterMs: number): ActionError {
  return timedOut('the step', afterMs);
}

function toActionError(error: unknown): ActionError {
  if (error instanceof ActionError) return error;
  return new ActionError({ code: error instanceof ValueError ? error.code : 'action', message: messageOf(error) });
}

/** For work that has seen no secret. */
export const failureOf = (error: unknown): Failure => toActionError(error).failure;

/** Turns whatever an action threw into a masked failure. A fallback result that is over a limit becomes the failure. */
export function keepFailure(
  error: unknown,
  secrets: Secrets,
  limits: Limits,
): { failure: Failure; fallback?: Value; json?: string; bytes: number } {
  const { failure, fallback } = toActionError(error);
  const { masker } = secrets;
  try {
    const { value, json, bytes = 0 } = fallback === undefined ? {} : keepResult(fallback, secrets, limits);
    const masked = { ...failure, code: masker.text(failure.code), message: masker.text(failure.message) };
    return { failure: masked, fallback: value, json, bytes };
  } catch (tooLarge) {
    return keepFailure(tooLarge, secrets, limits);
  }
}
