import { encode, nameLimit } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import type { Context } from './context.ts';
import type { Failure } from './failure.ts';
import { isChosen } from './journal/held.ts';
import { conformOutput, digestOfOutput } from './output.ts';
import type { Ending } from './protocol.ts';
import { dropChild, leavesOf, pastChildrenOf } from './replay/children.ts';
import { setMark, supersede } from './replay/mark.ts';
import { type Branch, type Completion, HIDDEN, ROOT } from './state/branch.ts';
import type { Header } from './state/header.ts';

export function endRun(context: Context, root: Branch, completion: Completion): void {
  const ending = endingOf(context, root, completion);
  const failure = ending?.status === 'completed' ? checkPendingOutput(context, root, completion) : undefined;
  context.state.header.ending = failure ? { status: 'failed', failure } : ending;
  // Failed items of forks and children that the mended run no longer comes to need nobody's attention.
  if (context.state.header.ending?.status === 'completed') {
    for (const fork of context.journal?.unusedForks((id) => isChosen(context, id)) ?? []) supersede(context, fork);
    for (const { key, isAhead } of pastChildrenOf(context.state)) if (isAhead) dropChild(context, key);
  }
  // A run that was stopped after its `return` needs that output when it is replayed.
  if (completion.kind === 'normal') context.state.variables.unset(ROOT, HIDDEN.output);
  conclude(context, root);
}

/** The run may have been given another definition since its `return`, as by a replay of its `finally`. */
function checkPendingOutput(context: Context, root: Branch, completion: Completion): Failure | undefined {
  if (!context.program.output) return undefined;
  const { variables, header } = context.state;
  // Defaults can make another alternative of an `anyOf` fit, so they are filled in only once.
  if (completion.kind === 'return' && header.conformedTo === digestOfOutput(context)) return undefined;
  const given = completion.kind === 'return' ? (variables.get(ROOT, HIDDEN.output) ?? null) : null;
  const { value, failure } = conformOutput(context, given);
  if (failure) setMark(root, { kind: 'leave', completion });
  else if (value !== given) variables.set(ROOT, HIDDEN.output, value);
  return failure;
}

/** Finishes with the stored ending, which a replay of ignored items leaves as it was. */
export function conclude(context: Context, root: Branch): void {
  const { state } = context;
  const { ending = { status: 'cancelled' } } = state.header;
  const completed = (): Ending => ({
    status: 'completed',
    outputJson: encode(state.variables.get(ROOT, HIDDEN.output) ?? null),
    leaves: context.world.isChild ? leavesOf(state) : undefined,
  });
  state.dequeue(root);
  state.header.clock = undefined;
  state.header.pauseTimer = undefined;
  const isInDoubt = ending.status === 'failed' && state.header.isInDoubt;
  const stopped = isInDoubt ? { ...ending, failure: { ...ending.failure, isInDoubt } } : ending;
  context.command({ kind: 'finish', ending: stopped.status === 'completed' ? completed() : stopped });
}

function endingOf({ program, world }: Context, root: Branch, completion: Completion): Header['ending'] {
  if (root.stop === 'cancel') return { status: 'cancelled' };
  if (root.stop === 'runTimeout') {
    return {
      status: 'failed',
      failure: { code: 'timeout', message: `the run timed out after ${formatDuration(program.timeoutMs ?? 0)}` },
    };
  }
  if (root.stop === 'stepLimit') {
    return {
      status: 'failed',
      failure: { code: 'limit', message: `the run reached ${nameLimit(world.limits, 'runSteps')}` },
    };
  }
  return completion.kind === 'failure' ? { status: 'failed', failure: completion.failure } : { status: 'completed' };
}
