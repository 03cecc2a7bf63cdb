// A call that is open keeps its task, its count of attempts and its idempotency key. Its further attempts are the new file's.
import { ValueError, type ValueMap } from '@stepwell/expressions';
import type { Program, StepOf } from '@stepwell/language';
import { listOf } from '../batch/carry.ts';
import { batchOf, type Carrier, membersOf } from '../batch/gather.ts';
import { Context } from '../context.ts';
import { isSame, requestOf, stepIn } from '../edits/compare.ts';
import { Draws } from '../journal/draws.ts';
import { Refusal } from '../replay/checks.ts';
import { digest } from '../replay/digest.ts';
import { BranchScope } from '../scope.ts';
import type { Awaiting, Branch } from '../state/branch.ts';
import { argumentsOf } from '../steps/arguments.ts';
import { isCollecting } from '../steps/branches.ts';
import { factsOf, settingsOf } from '../steps/call.ts';
import { Busy, type OpenCall, type Upgrade, type Upgraded } from './change.ts';
import { changesVariables } from './variables.ts';

type Call = StepOf<'call'>;

const elementOf = ({ batch, args }: Call): unknown => (batch && args.kind === 'map' ? args.entries[0] : undefined);

/** An item's part in a batch is computed when it joins, and a result that nothing takes is not kept. */
function checkKept(context: Context, original: Program, branch: Readonly<Branch>, old: Call, step: Call): void {
  const { cursor } = branch;
  if (!isSame(elementOf(old), elementOf(step)))
    throw new Refusal(
      `The run is inside the step "${step.path}", and this file changes its "batch", or the "of" in that.`,
    );
  const carrier = cursor.kind === 'await' ? context.state.peek(cursor.carrier ?? -1) : undefined;
  const wasKept = old.result !== undefined || isCollecting(new Context(original, context.state, context.world), branch);
  const isLost = cursor.kind === 'receive' && !wasKept && step.result !== undefined;
  if (isLost || (carrier?.batch?.ended && step.batch?.take && !old.batch?.take))
    throw new Refusal(`This file needs the result of "${step.path}", which the run has not kept.`);
}

/** Pages that are asked for in another way need not begin where the last one ended. */
export function checkPages(context: Context, original: Program, branch: Readonly<Branch>): void {
  const frame = branch.frames.findLast(({ kind }) => kind === 'block');
  const path = `${frame?.path}/page`;
  const [old, step]: (Call | undefined)[] = [stepIn(original, path, 'call'), stepIn(context.program, path, 'call')];
  if (!old?.pages || (step && isSame(requestOf(old), requestOf(step)))) return;
  const place = new BranchScope(context, branch).read(old.result ?? '');
  if (place instanceof Map && place.get('number') !== 1)
    throw new Refusal(
      `The step "${frame?.path}" has fetched some of its pages, and this file changes how it asks for them.`,
    );
}

function computeArguments(context: Context, branch: Branch, { path, keyTask, facts }: Awaiting) {
  const given: ValueMap | undefined =
    branch.batch &&
    new Map([[batchOf(context, branch.batch.path).as, listOf(context, membersOf(context, branch as Carrier))]]);
  const draws = new Draws(context.world, branch.batch?.drawn ?? facts?.drawn);
  const argsJson = argumentsOf(context, branch, context.step(path, 'call'), { keyTask, draws, given, isTrial: true });
  return { argsJson, drawn: draws.drawn };
}

/** The new arguments are those of the moment at which the call was first made, if the old ones still come out as they did then. */
function recompute(context: Context, original: Program, branch: Branch, cursor: Awaiting, call: OpenCall) {
  const { path } = cursor;
  const refuse = (why: string): never => {
    throw new Refusal(`This file changes the arguments of "${path}", which is under way, and ${why}.`);
  };
  if ([original, context.program].some((program) => changesVariables(stepIn(program, path, 'call'))))
    refuse('computing them changes a variable');
  try {
    const before = computeArguments(new Context(original, context.state, context.world), branch, cursor);
    if (digest(before.argsJson) !== call.digest) refuse('the variables that they read have changed since');
    return computeArguments(context, branch, cursor);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return refuse(`they cannot be computed: ${error.message}`);
  }
}

/** Whether an earlier attempt may have had its effect. */
const isInDoubt = ({ cursor, batch }: Readonly<Branch>, call: OpenCall): boolean =>
  call.hasCrashed || batch?.isInDoubt === true || (cursor.kind === 'await' && cursor.isInDoubt === true);

/** An attempt that is scheduled is made, so the file must not be one that forbids it. */
function checkRepeat(branch: Readonly<Branch>, call: OpenCall, old: Call, step: Call): void {
  const { attempt, isCancelling } = branch.cursor as Awaiting;
  if (call.stage !== 'due' || isCancelling || !isInDoubt(branch, call)) return;
  if (
    (step.policy.retry?.attempts ?? 1) < Math.min(attempt, old.policy.retry?.attempts ?? 1) ||
    (step.atMostOnce && !old.atMostOnce)
  )
    throw new Refusal(
      `An attempt of "${step.path}" may have had its effect, and this file forbids the next one, which is already scheduled.`,
    );
}

/** Gives the arguments of a call that is to be made in another way. */
function reviseRequest(context: Context, { original }: Upgrade, branch: Branch, call: OpenCall, { notes }: Upgraded) {
  const cursor = branch.cursor as Awaiting;
  const { path, keyTask } = cursor;
  const [old, step] = [stepIn(original, path, 'call'), context.step(path, 'call')];
  if (isSame(requestOf(old), requestOf(step)) || cursor.isCancelling) return undefined;
  if (old.action !== step.action && (call.stage === 'begun' || call.stage === 'asking'))
    throw new Refusal(`The run waits in ${old.action} at "${path}", where this file calls ${step.action}.`);
  if (call.stage === 'begun') return void notes.add(`"${path}" has begun, and goes on with the arguments that it had.`);
  const computed = recompute(context, original, branch, cursor, call);
  // A worker finishes the arguments that read secrets, so equal operands do not make equal requests.
  const isAlike = old.action === step.action && !step.operands && !old.operands && isSame(old.pages, step.pages);
  if (isAlike && digest(computed.argsJson) === call.digest) return undefined;
  if (call.stage === 'running') throw new Busy(`The step "${path}" is running, and this file changes its call.`);
  // A wait that has timed out has had no effect.
  if (call.stage !== 'asking' && isInDoubt(branch, call))
    throw new Refusal(
      `An attempt of "${path}" may have had its effect, and this file would send another request under the same idempotency key.`,
    );
  if (call.hasProgress)
    throw new Refusal(
      `The step "${path}" has stored its progress, which would not hold for the call that this file makes.`,
    );

  if (branch.batch) branch.batch.drawn = computed.drawn;
  else cursor.facts = factsOf(context, branch, step, computed, keyTask);
  cursor.isWaiting = undefined;
  context.state.noteCursor(branch);
  notes.add(
    call.stage === 'asking'
      ? `"${path}" begins its wait again, with new arguments.`
      : `"${path}" makes its next attempt with new arguments, under the idempotency key that it had.`,
  );
  return computed.argsJson;
}

export function reviseCall(context: Context, upgrade: Upgrade, standing: Readonly<Branch>, upgraded: Upgraded): void {
  const { original } = upgrade;
  const { cursor } = standing;
  if (cursor.kind !== 'await' && cursor.kind !== 'receive') return;
  const [old, step] = [stepIn(original, cursor.path, 'call'), context.step(cursor.path, 'call')];
  checkKept(context, original, standing, old, step);
  const call = cursor.kind === 'await' && upgrade.calls.get(cursor.task);
  if (!call) return;

  const branch = context.state.open(standing.id);
  checkRepeat(branch, call, old, step);
  const argsJson = reviseRequest(context, upgrade, branch, call, upgraded);
  try {
    const settings = settingsOf(context, branch, step);
    const keepsHost = settings.label === (old.label ?? original.label) && step.usesHost === old.usesHost;
    // The worker that has it would still be needed, and would hand a further attempt to its own kind.
    if (call.stage === 'running' && (!keepsHost || original.build !== context.program.build))
      throw new Busy(`The step "${step.path}" is running, and this file gives it to other workers.`);
    upgraded.calls.push({ ...settings, task: cursor.task, path: step.path, argsJson, keepsHost });
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new Refusal(`The throttle that this file gives to "${step.path}" has no key: ${error.message}.`);
  }
}
