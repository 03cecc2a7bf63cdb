import { type Expression, suggest } from '@stepwell/expressions';
import type { Signature } from '../catalog.ts';
import { argumentsOf } from '../keys/arguments.ts';
import { CHILD_ACTION, type Instruction, SIGNAL_ACTION } from '../program.ts';
import { readTask } from '../shell.ts';
import { Fields } from '../source/fields.ts';
import { isConstant, isEmpty, type Node, toValue } from '../source/tree.ts';
import { checkChild } from './child.ts';
import { EFFECT_NAMES, readNonText, readTarget, readValue, type Site } from './context.ts';
import { checkSignalName } from './interface.ts';

type Call = Extract<Instruction, { kind: 'call' }>;

const WHERE_ACTIONS_ARE =
  'a function of your own in actions/FILE.mjs is called as FILE.NAME; list one that only other workers have under "remoteActions" in stepwell.yaml';

const MISPLACED = new Map([['tools', 'it goes beside "call"']]);

export function compileCall(site: Site, step: Fields): Call {
  return { ...readCall(site, step), result: readTarget(site, step, 'result') };
}

/**
 * All of a call but its `result`. `given` are further names that its arguments can read, and `supplied` are arguments
 * that it gets from elsewhere.
 */
export function readCall(
  site: Site,
  step: Fields,
  given: readonly string[] = [],
  supplied: readonly string[] = [],
): Call {
  const { catalog } = site.file;
  const action = step.text('call') ?? '';
  const signature = catalog.find(action);
  if (!signature && action) {
    step.errorAtValue('call', `there is no action "${action}"`, suggest(action, catalog.names) ?? WHERE_ACTIONS_ARE);
  } else if (signature?.isAssumed) {
    const message = `there is no action "${action}" here, so the step waits for a worker that has it`;
    const offset = step.node('call')?.offset ?? step.offset;
    site.file.diagnostics.warn(offset, message, suggest(action, catalog.names) ?? WHERE_ACTIONS_ARE);
  }
  if (signature?.parameters && step.has('silence'))
    step.errorAtKey('silence', `${action} reports no progress, so it would always be silent`, 'use "timeout"');
  return {
    kind: 'call',
    action,
    args: readArguments(site, step, action, signature, [...EFFECT_NAMES, ...given], supplied),
    policy: {},
    silenceMs: step.durationMs('silence'),
    usesHost: signature?.usesHost,
    ...readTask(step),
  };
}

function readArguments(
  site: Site,
  step: Fields,
  action: string,
  signature: Signature | undefined,
  given: string[],
  supplied: readonly string[],
): Expression {
  const node: Node = step.node('args') ?? { kind: 'map', offset: step.keyOffset('call'), entries: new Map() };
  if (node.kind === 'scalar' && !isConstant(node)) {
    for (const [name, { constantHint }] of signature?.parameters ?? []) {
      if (!constantHint) continue;
      const message = `the "args" of ${action} must be a map, with "${name}" written out`;
      site.file.diagnostics.error(node.offset, message, constantHint);
    }
    return readNonText(site, step, 'args', given);
  }

  const args = new Fields(site.file.diagnostics, node, `the "args" of ${action}`);
  if (signature?.parameters) checkArguments(args, signature.parameters, supplied);
  const { children } = site.file.catalog;
  if (action === CHILD_ACTION && children) checkChild(args, { name: 'name', inputs: 'inputs' }, children);
  const signal = action === SIGNAL_ACTION ? args.node('name') : undefined;
  if (signal?.kind === 'scalar' && isConstant(signal))
    checkSignalName(args.diagnostics, signal.offset, site.file.declared?.signals, String(signal.value));
  return isEmpty(node) || !step.has('args') ? { kind: 'map', entries: [] } : readValue(site, step, 'args', given);
}

/** Checks the names, and every value that has no expression in it. */
export function checkArguments(
  args: Fields,
  parameters: NonNullable<Signature['parameters']>,
  supplied: readonly string[] = [],
): void {
  const isGiven = (name: string): boolean => args.has(name) || supplied.includes(name);
  const required = [...parameters].filter(
    ([name, one]) => !supplied.includes(name) && (one.requiredWithout ? !isGiven(one.requiredWithout) : one.required),
  );
  args.only({ names: argumentsOf(parameters).names, required: required.map(([name]) => name) }, MISPLACED);
  for (const [name, parameter] of parameters) {
    const node = args.node(name);
    if (node && isConstant(node)) {
      const value = toValue(node);
      const [fault, warning] = [parameter.check(value), parameter.warn?.(value)];
      const asText =
        node.kind === 'scalar' && node.written && !parameter.check(node.written)
          ? `write "${node.written}"`
          : undefined;
      if (fault) args.diagnostics.error(node.offset, `"${name}" ${fault}`, asText);
      if (warning) args.diagnostics.warn(node.offset, `"${name}" ${warning}`);
    } else if (node && parameter.constantHint)
      args.diagnostics.error(node.offset, `"${name}" cannot hold an expression`, parameter.constantHint);
  }
}
