// A batch's call: it is sent, tried again as a whole, and halved or ended.

import { decode, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import type { Batch } from '@stepwell/language';
import type { Context } from '../context.ts';
import { type Failure, failureAt, isUnsure, mayHaveHadEffect } from '../failure.ts';
import { Draws } from '../journal/draws.ts';
import type { Event } from '../protocol.ts';
import { retryDelayMs } from '../retry.ts';
import type { Carried } from '../state/batches.ts';
import { type Awaiting, HIDDEN } from '../state/branch.ts';
import { argumentsOf } from '../steps/arguments.ts';
import { makeCall } from '../steps/call.ts';
import { cutOffAt, drawnBy, noteCutOff } from './cut-off.ts';
import { addCarrier, batchOf, type Carrier, leaveBatch, type Member, membersOf, wakeFork } from './gather.ts';

export function listOf({ state }: Context, members: readonly Member[]): Value[] {
  return members.map(
    ({ id }) => (decode(state.variables.get(id, HIDDEN.part) as string) as ValueMap).get('of') ?? null,
  );
}

const tasksOf = (members: readonly Member[]): number[] => members.map(({ cursor }) => cursor.task);

/** A batch's name in logs and in the history. */
function nameOf(members: readonly Member[]): string {
  return members.length === 1 ? `${members[0]?.item}` : `${members[0]?.item}..${members.at(-1)?.item}`;
}

export function sendBatch(context: Context, carrier: Carrier): void {
  const { state, world } = context;
  const { path, regroups } = carrier.batch;
  const batch = batchOf(context, path);
  const members = membersOf(context, carrier);
  const isRegrouped = regroups?.count === members.length;
  const placeOf = ({ cursor }: Member): number => cutOffAt(state, cursor.keyTask)?.[1] ?? 0;
  if (isRegrouped) members.sort((a, b) => placeOf(a) - placeOf(b));
  state.variables.set(carrier.id, HIDDEN.members, tasksOf(members));
  Object.assign(carrier, { item: nameOf(members) });

  const step = context.step(batch.call, 'call');
  const keyTask = isRegrouped ? regroups.key : state.header.counter + 1;
  try {
    const given = new Map([[batch.as, listOf(context, members)]]);
    const draws = new Draws(world, drawnBy(state, keyTask));
    const argsJson = argumentsOf(context, carrier, step, { keyTask, draws, given });
    makeCall(context, carrier, step, { argsJson, drawn: undefined }, keyTask);
    Object.assign(carrier.batch, { drawn: draws.drawn, isInDoubt: isRegrouped || undefined });
    state.noteCursor(carrier);
    wakeFork(context, carrier).batches.sent += 1;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    if (batch.splitsOn && members.length > 1) split(context, carrier, members);
    else end(context, carrier, { failure: { code: error.code, message: error.message }, attempts: 1 });
  }
}

export function acceptBatchOutcome(
  context: Context,
  carrier: Carrier,
  cursor: Awaiting,
  { outcome, place }: Extract<Event, { kind: 'outcome' }>,
): void {
  const { state, world } = context;
  const step = context.step(cursor.path, 'call');
  const failure = outcome.kind === 'failure' && !cursor.isCancelling ? failureAt(step, outcome.failure) : undefined;
  if (failure && isUnsure(failure)) carrier.batch.isInDoubt = true;
  const delayMs = failure && retryDelayMs(context, carrier, step.policy.retry, cursor.attempt, failure);
  if (delayMs !== undefined) {
    cursor.attempt += 1;
    if (failure && mayHaveHadEffect(failure)) cursor.isInDoubt = true;
    context.command({
      kind: 'retry',
      task: cursor.task,
      dueAt: world.now + delayMs,
      host: step.usesHost && place?.host,
    });
    return;
  }
  state.forgetTask(cursor.task);
  carrier.cursor = { kind: 'idle' };
  wakeFork(context, carrier).batches.sent -= 1;

  const batch = batchOf(context, carrier.batch.path);
  const [members, attempts] = [membersOf(context, carrier), cursor.attempt];
  const value =
    outcome.kind === 'result' ? outcome.value : failure && outcome.kind === 'failure' ? outcome.fallback : undefined;
  if (value !== undefined) {
    if (batch.take) state.variables.set(carrier.id, HIDDEN.received, [value, listOf(context, members)]);
    end(context, carrier, { attempts });
  } else if (!failure) {
    noteCutOff(
      state,
      cursor.keyTask,
      members.map((member) => member.cursor.keyTask),
      carrier.batch.drawn,
    );
    end(context, carrier, { isCutOff: true, attempts });
  } else if (members.length > 1 && splits(batch, carrier.batch, failure)) {
    context.result.isSplit = true;
    split(context, carrier, members);
  } else end(context, carrier, { failure, attempts });
}

/** A refusal halves a batch even after an attempt in doubt, or a crash beside one bad item would kill all the others. */
function splits({ splitsOn }: Batch, { isInDoubt }: Carried, failure: Failure): boolean {
  const { isPermanent = false } = failure;
  if (splitsOn !== 'failure') return splitsOn === 'refusal' && isPermanent && !failure.isInDoubt;
  return !isUnsure(failure) && (isPermanent || !isInDoubt);
}

function end(context: Context, carrier: Carrier, ending: Omit<NonNullable<Carried['ended']>, 'told'>): void {
  carrier.batch.ended = { ...ending, told: 0 };
  wakeFork(context, carrier).batches.ended.push(carrier.id);
}

/** The halves go before any other batch, so that a bad item is found, and can stop its fork, early. */
function split(context: Context, whole: Carrier, members: readonly Member[]): void {
  const { state } = context;
  const { path, holdsSlots } = whole.batch;
  const middle = Math.ceil(members.length / 2);
  for (const half of [members.slice(middle), members.slice(0, middle)]) {
    const carrier = addCarrier(context, whole, { path, holdsSlots, wanted: half.length }, tasksOf(half));
    wakeFork(context, carrier).batches.due.unshift(carrier.id);
    for (const { id, cursor } of half) {
      const item = state.open(id);
      cursor.carrier = carrier.id;
      if (cursor.isCancelling) leaveBatch(context, item, cursor);
    }
  }
  state.drop(whole.id);
}
