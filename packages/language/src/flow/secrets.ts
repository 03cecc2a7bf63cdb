import {
  childrenOf,
  type Expression,
  freeParameters,
  mapChildren,
  RANDOM_FUNCTIONS,
  rootVariable,
  suggest,
  walk,
  walkOf,
} from '@stepwell/expressions';
import { variable } from '../build.ts';
import { operandName, type Secret, type Step, secretName } from '../program.ts';
import type { File } from './context.ts';
import { partsOf } from './needs.ts';

const isSecrets = (part: Expression): boolean => part.kind === 'variable' && part.name === 'secrets';

const isRandom = (part: Expression): boolean => part.kind === 'call' && RANDOM_FUNCTIONS.includes(part.name);

/** It has no value of its own, apart from the call that walks a list. */
const isOfArrow = (part: Expression): boolean => part.kind === 'arrow' || freeParameters(part).length > 0;

/**
 * Splits arguments that read a secret into the operands, which the checkpoint computes and stores, and the rest, which
 * the worker computes and nobody stores.
 */
export function deferSecrets(file: File, declared: readonly Secret[], step: Step): Step {
  if (step.kind !== 'call') return step;
  const { diagnostics, expressions, catalog } = file;
  const tainted = new Set<Expression>();
  const taint = (part: Expression): boolean => {
    if (childrenOf(part).filter(taint).length > 0 || isSecrets(part)) tainted.add(part);
    return tainted.has(part);
  };
  if (!taint(step.args)) return step;

  const refuse = (within: Expression, message: string, hint?: string): Expression => {
    walk(
      within,
      (part) => isSecrets(part) && diagnostics.error(expressions.variableOffsets.get(part) ?? 0, message, hint),
    );
    return within;
  };
  if (catalog.find(step.action)?.waits)
    refuse(step.args, `${step.action} stores its arguments, so they cannot hold a secret`);

  const operands: Expression[] = [];
  const defer = (part: Expression): Expression => {
    if (part.kind === 'literal') return part;
    if (!tainted.has(part) && !isOfArrow(part)) return variable(operandName(operands.push(part) - 1));
    // An operand would give every element the same number, and the worker would draw anew for each attempt.
    const arrow = tainted.has(part) && walkOf(part)?.arrow;
    if (arrow && partsOf([arrow]).some(isRandom)) {
      const hint = 'draw them in an "assign" step before this one';
      return refuse(part, 'an arrow function that works with a secret cannot draw random values', hint);
    }
    if (part.kind === 'call' && rootVariable(part) !== undefined)
      return refuse(part, 'a secret cannot be put in a variable');
    if (part.kind === 'call') return mapChildren({ ...part, inPlace: undefined }, defer);
    if (!isSecrets(part.kind === 'access' ? part.base : part)) return mapChildren(part, defer);

    const [first, ...keys] = part.kind === 'access' ? part.keys : [];
    if (first?.key.kind !== 'literal') return refuse(part, 'a secret is read by its name, as secrets.NAME');
    const name = String(first.key.value);
    const names = declared.map((secret) => secret.name);
    if (!names.includes(name)) {
      return refuse(
        part,
        `the file does not declare the secret "${name}"`,
        suggest(name, names) ?? `add "secrets: [${name}]" at its top`,
      );
    }
    const base = variable(secretName(name));
    return { kind: 'access', base, keys: keys.map((key) => ({ ...key, key: defer(key.key) })) };
  };
  return { ...step, args: defer(step.args), operands };
}
