// Each item of a batch gets its own part of the outcome, and its own attempt in the history.
import { type Value, ValueError } from '@stepwell/expressions';
import type { Context } from '../context.ts';
import type { Facts } from '../journal/records.ts';
import type { Outcome, TaskId } from '../protocol.ts';
import type { Carried } from '../state/batches.ts';
import { type Awaiting, type Branch, HIDDEN, ROOT } from '../state/branch.ts';
import { acceptOutcome } from '../steps/call.ts';
import { forgetCutOff } from './cut-off.ts';
import { type Carrier, wakeFork } from './gather.ts';
import { takePart } from './take.ts';

const CANCELLED: Outcome = { kind: 'cancelled' };
const MOST_COPIES = 16;
const NO_PART: Outcome = { kind: 'result', value: null };

/** Ends the item's wait as the outcome of a task of its own would. */
export function settleMember(
  context: Context,
  item: Branch,
  outcome = CANCELLED,
  attempt = 1,
  untaken?: Facts['untaken'],
): void {
  const { state, result } = context;
  const cursor = item.cursor as Awaiting;
  const argsJson = state.variables.get(item.id, HIDDEN.part) as string;
  wakeFork(context, item).batches.bytes -= state.variables.bytesOf(item.id);
  state.variables.unset(item.id, HIDDEN.part);
  for (const frame of item.frames) {
    if (frame.isOverdue) context.startTimeout(item, frame);
    frame.isOverdue = undefined;
  }
  if (item.entry && !item.mark && outcome.kind !== 'cancelled') item.entry.attempts += attempt - 1;
  const ofEvent = result.facts;
  // A failure is the call's own, since the item's interruption has not cut that off.
  cursor.isCancelling = undefined;
  acceptOutcome(
    context,
    item,
    untaken ? { ...cursor, facts: { ...cursor.facts, untaken } } : cursor,
    outcome,
    undefined,
  );
  const { path } = cursor;
  const entry = item.entry?.id ?? null;
  result.batchedAttempts.push({
    path,
    item: item.item ?? null,
    entry,
    attempt,
    argsJson,
    outcome,
    facts: result.facts,
  });
  result.facts = ofEvent;
}

/** Tells the next item of a batch that has ended. Says whether that was the last. */
export function handOut(context: Context, carrier: Carrier): boolean {
  const { state } = context;
  const ended = carrier.batch.ended as NonNullable<Carried['ended']>;
  const members = state.variables.get(carrier.id, HIDDEN.members) as TaskId[];
  const position = ended.told++;
  const item = state.ownerOf(members[position] as TaskId) as Branch;
  const { keyTask } = item.cursor as Awaiting;
  if (!ended.isCutOff) forgetCutOff(state, keyTask);
  const { failure, isCutOff, attempts } = ended;
  const whole = state.variables.get(carrier.id, HIDDEN.received);
  if (whole) settleWithPart(context, item, carrier, whole, position);
  else settleMember(context, item, failure ? { kind: 'failure', failure } : isCutOff ? CANCELLED : NO_PART, attempts);
  return ended.told === members.length;
}

/**
 * The call has had its effect, so an item whose `take` fails keeps the whole result, for a replay to take from again. Where
 * many fail, the run's variables keep it once for them all, and so their limit ends a fan-out whose `take` is simply wrong.
 */
function settleWithPart(context: Context, item: Branch, { id, batch }: Carrier, whole: Value, position: number): void {
  const { variables } = context.state;
  const ended = batch.ended as NonNullable<Carried['ended']>;
  let value: Value = null;
  let untaken: Facts['untaken'];
  try {
    value = takePart(context, item, context.step(batch.path, 'call'), whole, position);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    ended.untaken = (ended.untaken ?? 0) + 1;
    untaken = { position, carrier: ended.untaken > MOST_COPIES ? id : undefined };
    if (untaken.carrier === undefined) value = whole;
    else if (!variables.get(ROOT, HIDDEN.untaken(id))) variables.set(ROOT, HIDDEN.untaken(id), whole);
  }
  settleMember(context, item, { kind: 'result', value }, ended.attempts, untaken);
}
