// Which of the run's earlier calls a call in an onward pass is.

import type { Value } from '@stepwell/expressions';
import { APPROVE_ACTION, CHILD_ACTION, type Path, type StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Doubt } from '../protocol.ts';
import { isCounted } from '../replay/counting.ts';
import { pastOf } from '../replay/past.ts';
import { hasRowKeys } from '../replay/picks.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';
import type { Journal } from './journal.ts';
import { type Facts, type PastCall, splitDigest } from './records.ts';
import { isAhead, isReplaced, roundOfCall } from './rounds.ts';

/** How many calls that may be the wanted one are looked at. Each earlier pass may have left one. */
const TRIED_CALLS = 64;

/** Arguments that are computed with this key and these draws do not depend on either. */
export const NEUTRAL: Facts = { key: 0, drawn: { now: 0, random: new Array(256).fill(0.5) } };

/** Whether the step reads mended data, so that a call with other arguments is another effect. */
export function isAffected({ state }: Context, path: Path): boolean {
  return state.header.pass?.affected.includes(path) ?? false;
}

const isSteered = ({ state }: Context, path: Path): boolean => state.header.pass?.steered.includes(path) ?? false;

export interface Match {
  readonly call?: PastCall;
  readonly doubt?: Doubt;
  /** It is a child that is to go on with other inputs. Otherwise its outcome stands. */
  readonly isRenewed?: true;
}

/**
 * A call with the same arguments comes first, unless its own round or item is yet to ask for it. Failing that, a call that
 * mended data does not reach is known by its place. `digestWith` gives the arguments' digest under a call's key and draws.
 */
export function matchCall(
  context: Context,
  journal: Journal,
  branch: Branch,
  step: StepOf<'call'>,
  digestWith: (facts: Facts) => string | undefined,
): Match | undefined {
  const [item, { path }, round] = [branch.entry?.id ?? null, step, roundOfCall(context, branch, step)];
  const isInCounter = isCounted(context.program, context.state.header.pass?.counters ?? [], path);
  // An approval holds only for the round or the item that got it, and only while that is about the same row.
  const isApproval = step.action === APPROVE_ACTION;
  if (isApproval && branch.isReplaced)
    return void withdraw(context, journal, journal.calls(item, path, { round }, TRIED_CALLS));
  if (isApproval && isInCounter) return undefined;
  const mayMove = ({ facts }: PastCall): boolean => !isApproval || (facts.round === undefined && round !== undefined);
  const oldest = isApproval ? (context.state.header.replacedAt ?? -1) : -1;
  const own = (only: { round?: string; identity?: string }) =>
    journal.calls(item, path, only, TRIED_CALLS).filter(({ entry }) => entry > oldest);
  const isSame = ({ facts, digest }: PastCall): boolean => digestWith(facts) === digest;
  const inRound = own({ round });
  const here = inRound.find(isSame);
  if (here) return { call: here };
  const identity = digestWith(NEUTRAL);
  const same = own({ identity }).find(
    (call) => mayMove(call) && !isAhead(context, branch, call.facts.round) && isSame(call),
  );
  if (same) return { call: same };

  if (!isAffected(context, path) && !isReplaced(context, branch)) {
    if (inRound[0]) return { call: inRound[0] };
    if (!isSteered(context, path)) {
      // A corrected file may have changed the elements, and an earlier Stepwell stored no rounds.
      const [call] = own({});
      return call && !isAhead(context, branch, call.facts.round) ? { call } : undefined;
    }
  }
  const others =
    item === null || isApproval ? [] : journal.sharedCalls(keysOf(context, branch), path, identity, TRIED_CALLS);
  const moved = others.find((call) => !isClaimed(context, journal, branch, call) && isSame(call));
  if (moved) context.command({ kind: 'moveAttempt', entry: moved.entry, item });
  if (moved) return { call: moved };
  return isAffected(context, path) && !isInCounter ? renewChild(context, branch, step, inRound) : undefined;
}

/** Takes approvals out of the journal, for later passes too. */
export function withdraw(context: Context, journal: Journal, approvals: readonly PastCall[]): void {
  for (const call of approvals) {
    journal.use(call);
    context.command({ kind: 'replaceAttempt', entry: call.entry });
  }
}

/** A child takes its new inputs onward itself. Where an effect for its failure may have undone its work, a person has to ask for a new one. */
function renewChild(
  context: Context,
  branch: Branch,
  step: StepOf<'call'>,
  inRound: readonly PastCall[],
): Match | undefined {
  if (step.action !== CHILD_ACTION || branch.reusedKey !== undefined) return undefined;
  const call = inRound.find(({ status }) => status === 'completed') ?? inRound.at(-1);
  if (!call) return undefined;
  // Inside a handler, nothing records how a further failure was handled.
  const past = pastOf(context, -(call.facts.key ?? 0));
  const isUndoneLater = past?.has('isCaught') && context.state.header.pass?.undone.includes(step.path);
  const mayBeUndone = branch.mark !== undefined || past?.has('isUndone') || isUndoneLater;
  if (call.status === 'completed' || !mayBeUndone) return { call, isRenewed: true };
  const at = `${context.program.name}/${step.path}`;
  const message =
    'its child gets other inputs, but had failed, and an effect that ran for that failure may have undone its work. ' +
    'To run all of it again with its new inputs, go on with --in-place.';
  return context.state.header.waived?.includes(at) ? undefined : { doubt: { at, message } };
}

/** Whether the item that made a call is still there to ask for it. */
function isClaimed(context: Context, journal: Journal, branch: Branch, call: PastCall): boolean {
  const lineage = context.state.lineageOf(branch);
  for (let row = journal.item(call.item); row; row = journal.item(row.parent)) {
    if (lineage.some(({ entry }) => entry?.id === row.id)) return true;
    const owner = lineage.find(({ entry }) => (entry?.id ?? null) === row.parent);
    if (!owner) continue;
    const frame = owner.frames.at(-1) as ForkFrame;
    if (frame.id !== row.fork) return isAhead(context, owner, splitDigest(row.digest).round);
    return !frame.isAdrift && !isLoose(context, owner, frame, row.id);
  }
  return false;
}

/** Whether the element that this row had is no longer in the fork's list. */
export function isLoose({ state }: Context, owner: Readonly<Branch>, frame: ForkFrame, id: number): boolean {
  return (
    (state.variables.get(owner.id, HIDDEN.loose(frame)) as Map<string, Value> | undefined)?.has(String(id)) ?? false
  );
}

function keysOf(context: Context, branch: Branch): string[] {
  const lineage = context.state.lineageOf(branch).reverse();
  return lineage.flatMap(({ origin, item = '' }, at) => {
    const outer = lineage[at - 1]?.item;
    const isKeyed = origin && hasRowKeys(context.step(origin.fork));
    return isKeyed ? item.slice(outer === undefined ? 0 : outer.length + 1) : [];
  });
}
