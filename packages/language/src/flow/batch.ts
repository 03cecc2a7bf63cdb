// A call with `batch` becomes two steps: each item's part, and inside that the call which the items share.

import { childrenOf, type Expression } from '@stepwell/expressions';
import { listOf, mapOf } from '../build.ts';
import { BATCH } from '../keys/flow.ts';
import type { Batch, Instruction } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { readCall } from './call.ts';
import { EFFECT_NAMES, readTarget, readValue, readVariableName, type Site } from './context.ts';
import { partsOf } from './needs.ts';
import { readPolicy } from './policy.ts';

const DEFAULT_WITHIN_MS = 5000;

/** `policies` hold the step's `retry`, `timeout` and `throttle`, which are the shared call's. */
export function compileBatch(site: Site, step: Fields, policies: readonly Fields[]): Instruction {
  const { file, path, name } = site;
  const fields = step.map('batch')?.only(BATCH) ?? step;
  if (!site.isItem) {
    const hint = 'the nearest "parallel" around it must have "in"';
    step.errorAtKey('batch', '"batch" gathers the items of a fan-out, and this step is in none', hint);
    return { kind: 'nothing' };
  }
  const as = readVariableName(site, fields, 'as') ?? '';
  const shared = { ...site, scope: site.scope.batch() };
  const call = readCall(shared, step, [as]);
  const signature = file.catalog.find(call.action);
  if (signature?.waits) step.errorAtKey('batch', `${call.action} waits for one item, so it cannot take a batch`);
  if (step.has('lock'))
    step.errorAtKey('lock', 'an item that holds a lock would keep the others out of its batch', 'remove "lock"');
  if (as !== '' && !variablesIn(call.args).some((one) => one.name === as))
    fields.errorAtValue('as', `"args" does not read "${as}", so the call would get none of its items`);

  const batch: Batch = {
    call: `${path}/batch`,
    as,
    size: BATCH.read(fields, 'size') ?? 1,
    withinMs: fields.durationMs('within') ?? DEFAULT_WITHIN_MS,
    splitsOn:
      (fields.boolean('split') ?? signature?.isAtomic) ? (signature?.isAtomic ? 'refusal' : 'failure') : undefined,
    ...readTake(site, step, fields, as),
  };
  const policy = readPolicy(shared, ...policies);
  const position = file.diagnostics.position(step.keyOffset('batch'));
  file.steps.push({
    ...call,
    policy,
    path: batch.call,
    name,
    parent: path,
    following: null,
    does: 'batch',
    ...position,
  });

  const outer = outerValues(call.args, [as, ...EFFECT_NAMES]);
  const args = mapOf({
    of: readValue(site, fields, 'of', ['step']),
    with: outer.length > 0 ? listOf(outer) : undefined,
  });
  const result = readTarget(site, step, 'result');
  return { kind: 'call', action: call.action, args, result, policy: {}, atMostOnce: false, batch };
}

/** `take` depends on the shared call alone, so an onward replay can use an item's stored part as it is. */
function readTake({ file }: Site, step: Fields, fields: Fields, as: string): Pick<Batch, 'take' | 'index'> {
  const result = step.text('result');
  if (!fields.has('take')) {
    const hint = `add "index: i" and "take: \${${result}[i]}", or the like, to "batch"`;
    if (result !== undefined) step.errorAtKey('result', 'nothing says which part of the result an item gets', hint);
    return {};
  }
  if (result === undefined) fields.errorAtKey('take', '"take" has no result to read', 'add "result: NAME" to the step');
  const [take, index] = [file.expressions.read(fields.node('take')), fields.text('index')];
  const names = [result, as, index].filter((one) => one !== undefined);
  if (new Set(names).size < names.length) fields.errorAtKey('take', '"result", "as" and "index" need different names');
  for (const variable of variablesIn(take)) {
    if (names.includes(variable.name)) continue;
    const message = `"take" can read only ${names.join(', ')}, and not "${variable.name}"`;
    const hint = index === undefined ? 'add "index: i" for its position' : `the item's own element is ${as}[${index}]`;
    file.diagnostics.error(file.expressions.variableOffsets.get(variable) ?? fields.offset, message, hint);
  }
  return { take, index };
}

const variablesIn = (expression: Expression) => partsOf([expression]).filter((part) => part.kind === 'variable');

/** What an expression reads of other variables than these, whole but for the run's inputs. */
function outerValues(expression: Expression, own: readonly string[]): Expression[] {
  if (expression.kind === 'variable') return own.includes(expression.name) ? [] : [expression];
  const [first] = expression.kind === 'access' ? expression.keys : [];
  const inner = childrenOf(expression).flatMap((child) => outerValues(child, own));
  const isInput =
    expression.kind === 'access' && expression.base.kind === 'variable' && expression.base.name === 'args';
  if (!isInput || own.includes('args') || first?.key.kind !== 'literal') return inner;
  return [{ ...expression, keys: [{ ...first, optional: true }] }, ...inner.slice(1)];
}
