import { changedInputs, neededVariables } from '@stepwell/language';
import { startClock } from '../clock.ts';
import type { Context } from '../context.ts';
import { checkOrder } from '../edits/order.ts';
import { type Position, positionOf, sidesIn } from '../edits/position.ts';
import { addDefaults } from '../replay/replay.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, ROOT } from '../state/branch.ts';
import { checkPages, reviseCall } from './calls.ts';
import type { Upgrade, Upgraded } from './change.ts';
import { checkFrames, reviseFrames } from './frames.ts';
import { followRenames } from './renames.ts';
import { checkReplays, checkStopped, noteForReplays } from './replays.ts';
import { checkVariables } from './variables.ts';

/** Takes a run over from the Program that it has had so far. After a Refusal the state is of no use, and must be dropped. */
export function upgrade(context: Context, asked: Upgrade): void {
  const { state, program } = context;
  const branches = [...state.branches];
  const upgraded: Upgraded = { calls: [], notes: new Set() };
  checkReplays(context, asked, branches);
  const request = { ...asked, original: followRenames(context, asked, upgraded.notes) };
  const { original, defaults } = request;
  checkFrames(program, original, branches);

  addDefaults(context, defaults, changedInputs(original, program));
  checkSides(context, request, branches, upgraded);
  checkStopped(context, request, branches);
  for (const branch of branches) {
    checkPages(context, original, branch);
    reviseCall(context, request, branch, upgraded);
    reviseFrames(context, original, branch, upgraded.notes);
  }
  if (program.timeoutMs !== original.timeoutMs) reviseClock(context, upgraded);
  noteForReplays(context, asked);
  context.result.upgraded = upgraded;
}

/** A wide fan-out has many branches at few positions, so each position is worked out once. */
function checkSides(
  context: Context,
  request: Upgrade,
  branches: readonly Readonly<Branch>[],
  { notes }: Upgraded,
): void {
  const { program } = context;
  const isNeeded = neededVariables(program);
  const [oldSides, newSides] = [sidesIn(request.original), sidesIn(program)];
  const checkAt = (position: Position) => {
    const { path, isLeaving } = position;
    const [old, now] = [oldSides(position), newSides(position)];
    const added = checkOrder(path, old, now, { ...request, program });
    for (const step of added.filter(({ parent, does }) => does !== '' && !added.some((one) => one.path === parent)))
      notes.add(`The new step "${step.path}" comes before "${path}", so it does not run where the run has passed it.`);
    return checkVariables(old, now, {
      original: request.original,
      program,
      isInside: isLeaving,
      isNeeded: (name) => isNeeded(isLeaving ? undefined : path, name),
    });
  };
  const checks = new Map<string, ReturnType<typeof checkAt>>();
  for (const branch of branches) {
    const position = positionOf(branch);
    if (!position) continue;
    const key = `${position.isLeaving} ${position.path}`;
    const check = checks.get(key) ?? checkAt(position);
    checks.set(key, check);
    check((name) => new BranchScope(context, branch).read(name) !== undefined);
  }
}

function reviseClock(context: Context, { notes }: Upgraded): void {
  const { state, program } = context;
  const { clock } = state.header;
  if (state.peek(ROOT)?.stop === 'runTimeout') return;
  if (clock && 'task' in clock) context.clearTimer(clock.task);
  startClock(context, program.timeoutMs);
  if (program.timeoutMs !== undefined) notes.add("The run's timeout starts afresh.");
}
