import type { Expression } from '@stepwell/expressions';
import { guardOf, readThrottle } from '../gates.ts';
import { POLICY, RETRY } from '../keys/flow.ts';
import type { Guard, Instruction, Policy, RetryPolicy } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { readCondition, type Site } from './context.ts';

const DEFAULT_RETRY: RetryPolicy = { attempts: 3, delayMs: 1000, maxDelayMs: 3_600_000, backoff: 'exponential' };

/** Takes each key from the first of `sources` that has it. */
export function readPolicy(site: Site, ...sources: readonly Fields[]): Policy {
  const first = <T>(read: (fields: Fields) => T | undefined): T | undefined =>
    sources.map(read).find((one) => one !== undefined);
  return {
    retry: first((fields) => readRetry(site, fields)),
    timeoutMs: first((fields) => fields.durationMs('timeout')),
    throttle: first((fields) => readThrottle(fields, keyReader(site))),
  };
}

export const keyReader =
  (site: Site) =>
  (node: Node): Expression =>
    site.scope.use(site.file.expressions.read(node));

function readRetry(site: Site, step: Fields): RetryPolicy | undefined {
  if (step.node('retry')?.kind === 'scalar') {
    return { ...DEFAULT_RETRY, attempts: POLICY.read(step, 'retry') ?? 1 };
  }
  const retry = step.map('retry')?.only(RETRY);
  if (!retry) return undefined;
  const delayMs = retry.durationMs('delay', { mayBeZero: true }) ?? DEFAULT_RETRY.delayMs;
  return {
    attempts: RETRY.read(retry, 'attempts') ?? DEFAULT_RETRY.attempts,
    delayMs,
    maxDelayMs: retry.durationMs('maxDelay', { mayBeZero: true }) ?? Math.max(delayMs, DEFAULT_RETRY.maxDelayMs),
    backoff: RETRY.read(retry, 'backoff') ?? DEFAULT_RETRY.backoff,
    when: retry.has('when') ? readCondition(site, retry, 'when', ['error']) : undefined,
  };
}

/** A worker keeps the policy of a call that it runs; the machine keeps every other. */
export function applyPolicy(
  { file }: Site,
  instruction: Instruction,
  { lock, ...policy }: Guard,
): Instruction & { guard?: Guard } {
  const staysOnWorker = instruction.kind === 'call' && !file.catalog.find(instruction.action)?.waits;
  return staysOnWorker
    ? { ...instruction, policy, guard: guardOf({ lock }) }
    : { ...instruction, guard: guardOf({ ...policy, lock }) };
}
