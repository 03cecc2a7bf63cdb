import { childrenOf, EARLIER_OUTPUTS, type Expression, mapChildren } from '@stepwell/expressions';
import { variable } from '../build.ts';
import { operandName, secretName, WORKER_ENV } from '../program.ts';

const isWorkers = (name: string): boolean => name === WORKER_ENV || name.startsWith(secretName(''));

export function needsWorker(expression: Expression): boolean {
  return expression.kind === 'variable' ? isWorkers(expression.name) : childrenOf(expression).some(needsWorker);
}

/**
 * Splits arguments that read the worker's environment. Only what they read of the run is computed in the checkpoint, so
 * a branch that is not taken is not computed at all.
 */
export function deferArguments(args: Expression): { args: Expression; operands?: Expression[] } {
  if (!needsWorker(args)) return { args };
  const operands = new Map<string, { name: string; operand: Expression }>();
  const defer = (part: Expression): Expression => {
    const isLookUp = part.kind === 'access' && part.keys.every(({ key }) => key.kind === 'literal');
    const base = isLookUp ? part.base : part;
    if (base.kind !== 'variable') return mapChildren(part, defer);
    if (isWorkers(base.name) || base.name === EARLIER_OUTPUTS) return part;
    const key = JSON.stringify(part);
    const known = operands.get(key) ?? { name: operandName(operands.size), operand: part };
    operands.set(key, known);
    return variable(known.name);
  };
  return { args: defer(args), operands: Array.from(operands.values(), ({ operand }) => operand) };
}
