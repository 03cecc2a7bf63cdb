// A fork past an approval, and a correction to an item that was approved, ask again before the branch goes on.
import { fromPlain, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { APPROVE_ACTION } from '@stepwell/language';
import type { Context } from '../context.ts';
import { failureAt } from '../failure.ts';
import { ASKS } from '../journal/journal.ts';
import { recall } from '../journal/recall.ts';
import { stepsByPath } from '../program.ts';
import type { Ask, Outcome } from '../protocol.ts';
import { type Awaiting, type Branch, HIDDEN, type Mark } from '../state/branch.ts';
import { startCall } from '../steps/start-call.ts';
import { digest } from './digest.ts';

/** Stands for the step where an approval is asked again outside the workflow that first asked. */
export const ASKED_ELSEWHERE = '(approval)';

/** The values take effect only once every approval is given, and until then each replay asks. */
export function correctionOf(values: ValueMap, asks: readonly Ask[]): ValueMap {
  return new Map<string, Value>(Object.entries({ values, asks: fromPlain(asks) }));
}

/** Makes a new run ask before its first step. */
export function askFirst({ state }: Context, root: Branch, asks: readonly Ask[]): void {
  const mark: Mark = { frames: [], cursor: root.cursor, depth: 0 };
  state.variables.set(root.id, HIDDEN.correction, correctionOf(new Map(), asks));
  root.replay = { past: [], mark, resume: mark };
  root.cursor = { kind: 'resume' };
}

/** Asks the next approver or, once none is left, corrects the branch. Says whether the branch has to wait. */
export function askOrCorrect(context: Context, branch: Branch): boolean {
  const { journal, program } = context;
  const { variables } = context.state;
  const correction = variables.get(branch.id, HIDDEN.correction) as ValueMap | undefined;
  if (!correction) return false;
  const [ask] = toPlain(correction.get('asks') ?? []) as Ask[];
  if (!ask) {
    for (const [name, value] of correction.get('values') as ValueMap) variables.set(branch.id, name, value);
    variables.unset(branch.id, HIDDEN.correction);
    return false;
  }
  context.unlock(branch, () => true);
  const [asked] = journal?.calls(branch.entry?.id ?? null, ASKS, { identity: digest(ask.argsJson) }) ?? [];
  if (journal && asked) recall(context, journal, branch, ask.path, asked);
  else if (branch.held) Object.assign(branch, { stop: 'cancel', cursor: { kind: 'resume' } });
  else {
    const call = { ...ask, action: APPROVE_ACTION, atMostOnce: false, label: program.label };
    startCall(context, branch, call, undefined, { purpose: 'ask' });
  }
  return true;
}

/** A rejection fails the branch where it stood, with no `except` around it. */
export function acceptAnswer(
  context: Context,
  branch: Branch,
  { path, isCancelling }: Awaiting,
  outcome: Outcome,
): void {
  const { variables } = context.state;
  const step = stepsByPath(context.program).get(path);
  branch.cursor = { kind: 'resume' };
  if (outcome.kind === 'result') {
    const asks = (variables.get(branch.id, HIDDEN.correction) as ValueMap).get('asks') as Value[];
    variables.edit(branch.id, HIDDEN.correction, [], [['set', asks.slice(1), 'asks']]);
    // Later steps may name who approved, and that is now this approver.
    const result = step?.kind === 'call' ? step.result : undefined;
    if (result !== undefined && variables.get(branch.id, result) instanceof Map)
      variables.set(branch.id, result, outcome.value);
  } else if (outcome.kind === 'failure' && !isCancelling) {
    branch.mark = { ...(branch.replay?.resume as Mark), depth: 0, failure: undefined };
    branch.replay = undefined;
    context.raise(branch, failureAt(step ?? { name: path, path }, outcome.failure));
  }
}
