import { ValueError } from '@stepwell/expressions';
import type { Step, StepOf } from '@stepwell/language';
import { wakeFork } from './batch/gather.ts';
import { settleMember } from './batch/parts.ts';
import type { Context } from './context.ts';
import { conclude, endRun } from './ending.ts';
import { stopBranch, unwindFrame, unwindTarget } from './interrupt.ts';
import { endMove } from './journal/draws.ts';
import { haltIfGivenUp } from './journal/held.ts';
import { applyResumed, applyResumedAfter } from './journal/resumed.ts';
import { passStep } from './ledger.ts';
import { completeNode } from './plan/plan.ts';
import { markStep, setMark } from './replay/mark.ts';
import { continueReplay } from './replay/restore.ts';
import {
  type Branch,
  type Completion,
  currentPath,
  type ForkFrame,
  type Frame,
  type FrameOf,
  HIDDEN,
  ROOT,
} from './state/branch.ts';
import { OutOfRoom } from './state/variables.ts';
import { endBranch, keepYield } from './steps/branches.ts';
import { executeCall, receiveResult } from './steps/call.ts';
import { executeFork, join, openFork } from './steps/fork.ts';
import { admit, resumeGuard, startAttempt } from './steps/guard.ts';
import { nameNextItem } from './steps/item-key.ts';
import { executeLoop, openLoop, resumeLoop } from './steps/loop.ts';
import {
  executeAssign,
  executeBlock,
  executeCancel,
  executeRaise,
  executeReturn,
  executeSwitch,
} from './steps/simple.ts';
import { executeTry, resumeTry } from './steps/try.ts';

type Execute<S> = (context: Context, branch: Branch, step: S) => void;
type Resume<F> = (context: Context, branch: Branch, frame: F, completion: Completion) => void;

const EXECUTE: { readonly [Kind in Step['kind']]: Execute<StepOf<Kind>> } = {
  nothing: (context, branch, step) => context.finish(branch, step),
  assign: executeAssign,
  return: executeReturn,
  raise: executeRaise,
  cancel: executeCancel,
  block: executeBlock,
  switch: executeSwitch,
  loop: executeLoop,
  call: executeCall,
  fork: executeFork,
  try: executeTry,
};

/** The limit on steps is there to end an endless run, and must not end a long one most of the way through its rows. */
const STEPS_PER_ROW = 100;

const passOn: Resume<Frame> = (context, branch, _frame, completion) => context.exit(branch, completion);

const RESUME: { readonly [Kind in Frame['kind']]: Resume<FrameOf<Kind>> } = {
  block: passOn,
  fork: passOn,
  loop: resumeLoop,
  guard: resumeGuard,
  try: resumeTry,
};

/** Makes the branch's next move. Says whether its turn goes on; if not, the branch is waiting or has ended. */
export function move(context: Context, branch: Branch): boolean {
  context.moveDraws = undefined;
  try {
    const goesOn = moveOrThrow(context, branch);
    endMove(context, branch, false);
    if (!goesOn) return false;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    endMove(context, branch, true);
    context.fail(branch, context.step(currentPath(branch) ?? ''), {
      code: error.code,
      message: error.message,
      isRunWide: error instanceof OutOfRoom,
    });
  }
  if (!('task' in branch.cursor)) return true;
  if (branch.isWitness) wakeFork(context, branch);
  branch.isWitness = undefined;
  context.state.noteCursor(branch);
  context.state.dequeue(branch);
  return false;
}

function moveOrThrow(context: Context, branch: Branch): boolean {
  const { cursor } = branch;
  const frame = branch.frames.at(-1);
  if (cursor.kind === 'await' && cursor.carrier === null) settleMember(context, branch);
  if ('task' in cursor || cursor.kind === 'idle') return true;
  if (cursor.kind === 'conclude') {
    conclude(context, branch);
    return false;
  }
  // These come before an interruption: a replay heeds it itself, `finally` may need the result, and a fork outlives its branches.
  if (cursor.kind === 'resume') continueReplay(context, branch);
  else if (cursor.kind === 'receive') receiveResult(context, branch, context.step(cursor.path, 'call'), cursor);
  else if (cursor.kind === 'join') return join(context, branch, frame as ForkFrame);
  else {
    const target = unwindTarget(branch);
    if (target !== undefined && cursor.kind === 'paused') markStep(branch, cursor.path);
    else if (target !== undefined) setMark(branch, cursor);
    if (target !== undefined && frame) unwindFrame(context, branch, frame, target);
    else if (target !== undefined) return end(context, branch, { kind: 'interrupted' });
    else if (cursor.kind === 'leave') return leave(context, branch, frame, cursor.completion);
    else if (cursor.kind === 'nameItems') nameNextItem(context, branch, frame as ForkFrame);
    else if (cursor.kind === 'admit') admit(context, branch, frame as FrameOf<'guard'>);
    else if (cursor.kind === 'paused') goOnAt(context, branch, context.step(cursor.path));
    else begin(context, branch, context.step(cursor.path), cursor.kind === 'enter');
  }
  return true;
}

function begin(context: Context, branch: Branch, step: Step, isEntering: boolean): void {
  const { state, world, result } = context;
  if (step.parent === null) keepVariables(context, step);
  const { journal } = context;
  if (
    journal &&
    isEntering &&
    (haltIfGivenUp(context, branch, step.path) || applyResumed(context, journal, branch, step))
  )
    return;
  if (isEntering && step.guard) {
    const frame: Frame = { kind: 'guard', path: step.path, attempt: 0 };
    branch.frames.push(frame);
    startAttempt(context, branch, frame);
    return;
  }
  if (
    state.header.steps >= world.limits.runSteps + STEPS_PER_ROW * (state.header.mostRows ?? 0) &&
    !state.peek(ROOT)?.stop
  ) {
    stopBranch(context, state.open(ROOT), 'stepLimit');
    return;
  }
  state.header.steps += 1;
  passStep(context, branch, step);
  if (branch.mark && (step.kind === 'assign' || step.kind === 'loop' || step.kind === 'fork'))
    branch.mark.isAltered = true;
  const isNode = step.parent === branch.origin?.fork && context.step(step.parent, 'fork').plan !== undefined;
  const isCounted = branch.isRevisiting;
  branch.isRevisiting = undefined;
  if (step.kind !== 'call' && !isNode && !isCounted)
    result.visits.set(step.path, (result.visits.get(step.path) ?? 0) + 1);
  (EXECUTE[step.kind] as Execute<Step>)(context, branch, step);
}

/** A loop or a fork goes on with the list that it had. */
function goOnAt(context: Context, branch: Branch, step: Step): void {
  if (step.kind === 'loop') openLoop(context, branch, step);
  else if (step.kind === 'call') executeCall(context, branch, step);
  else openFork(context, branch, branch.frames.at(-1) as ForkFrame);
}

function leave(context: Context, branch: Branch, frame: Frame | undefined, completion: Completion): boolean {
  const { journal } = context;
  if (journal && applyResumedAfter(context, journal, branch)) return true;
  if (completion.kind === 'jump' && (!frame || frame.path === context.step(completion.path).parent)) {
    context.enter(branch, completion.path);
  } else if (frame) (RESUME[frame.kind] as Resume<Frame>)(context, branch, frame, completion);
  else return end(context, branch, completion);
  return true;
}

function end(context: Context, branch: Branch, completion: Completion): boolean {
  if (branch.origin && completion.kind === 'normal' && !completeNode(context, branch)) return true;
  if (branch.origin && !keepYield(context, branch, completion)) return true;
  (branch.origin ? endBranch : endRun)(context, branch, completion);
  return false;
}

/** Keeps what a new run needs to start at this step. */
function keepVariables(context: Context, step: Step): void {
  const { variables } = context.state;
  const { path } = step;
  if (variables.get(ROOT, HIDDEN.reached(path))) return;
  variables.set(ROOT, HIDDEN.reached(path), true);
  context.keepVariables(path);
}
