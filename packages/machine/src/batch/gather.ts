// Items wait in a batch as they would for a task of their own. A carrier, a branch of their fork that is no item, makes the call.

import type { Batch, Path } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Facts } from '../journal/records.ts';
import { wake } from '../ledger.ts';
import type { TaskId } from '../protocol.ts';
import { enclosingVariables } from '../replay/past.ts';
import type { Batches, Carried } from '../state/batches.ts';
import { type Awaiting, type Branch, type BranchId, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';
import { cutOffAt } from './cut-off.ts';

export type Carrier = Branch & { readonly batch: Carried };
export type Member = Readonly<Branch> & { readonly cursor: Awaiting };

/** Items that were cut off together may have to wait for slots, and would lose their key if their batch went without one. */
const REGROUP_MS = 24 * 3_600_000;

/** The fork of an item or of a carrier, opened, and given a turn to act on the change. */
export function wakeFork(
  { state }: Context,
  { origin }: Readonly<Branch>,
): { parent: Branch; frame: ForkFrame; batches: Batches } {
  const parent = state.open(origin?.parent ?? ROOT);
  const frame = parent.frames.at(-1) as ForkFrame;
  frame.batches ??= { open: {}, due: [], sent: 0, ended: [], waiting: 0, bytes: 0 };
  state.enqueue(parent);
  return { parent, frame, batches: frame.batches };
}

export const batchOf = (context: Context, path: Path): Batch => context.step(path, 'call').batch as Batch;

export const openCarrier = ({ state }: Context, id: BranchId): Carrier => state.open(id) as Carrier;

/** `beside` is an item or another carrier of the same fork. */
export function addCarrier(context: Context, beside: Branch, batch: Carried, members: TaskId[]): Carrier {
  const { state } = context;
  const { parent, frame } = wakeFork(context, beside);
  const origin = { parent: parent.id, fork: frame.path, index: -1 };
  const carrier: Carrier = {
    id: state.nextNumber(),
    origin,
    batch,
    place: parent.place,
    frames: [],
    cursor: { kind: 'idle' },
  };
  state.add(carrier);
  state.variables.set(carrier.id, HIDDEN.members, members);
  for (const [name, value] of frame.isPast ? enclosingVariables(context, parent, frame.id) : [])
    state.variables.set(carrier.id, name, value);
  return carrier;
}

/** The items that are still in the batch, in their order. */
export function membersOf({ state }: Context, carrier: Carrier): Member[] {
  const tasks = state.variables.get(carrier.id, HIDDEN.members) as TaskId[];
  const members = tasks.map((task) => state.peekOwnerOf(task));
  return members.filter((one): one is Member => one?.cursor.kind === 'await' && one.cursor.carrier === carrier.id);
}

export function joinBatch(
  context: Context,
  item: Branch,
  path: Path,
  argsJson: string,
  keyTask: TaskId,
  facts: Facts | undefined,
): void {
  const { state, world } = context;
  state.variables.set(item.id, HIDDEN.part, argsJson, world.limits);
  wake(context, item);
  const task = state.newTask(item);
  const { batches } = wakeFork(context, item);
  const { size, withinMs } = batchOf(context, path);
  const [key, , count = size] = cutOffAt(state, keyTask) ?? [];
  const name = `${key ?? ''} ${path}`;
  const open = batches.open[name];
  let carrier = open === undefined ? undefined : openCarrier(context, open);
  if (!carrier) {
    const regroups = key === undefined ? undefined : { key, count };
    carrier = addCarrier(context, item, { path, name, wanted: 0, holdsSlots: item.locks && true, regroups }, []);
    const [timer, dueAt] = [state.newTask(carrier), world.now + Math.max(withinMs, regroups ? REGROUP_MS : 0)];
    context.command({ kind: 'setTimer', task: timer, dueAt, gathersAt: path });
    carrier.cursor = { kind: 'gather', task: timer };
    state.noteCursor(carrier);
    batches.open[name] = carrier.id;
  }
  state.variables.edit(carrier.id, HIDDEN.members, [], [['push', task]]);
  item.cursor = { kind: 'await', path, task, attempt: 1, keyTask, facts, carrier: carrier.id };
  carrier.batch.wanted += 1;
  batches.bytes += state.variables.bytesOf(item.id);
  if (!carrier.batch.holdsSlots) batches.waiting += 1;
  if (carrier.batch.wanted >= count) closeBatch(context, carrier);
}

/** The batch takes no more items, and is due. */
export function closeBatch(context: Context, carrier: Carrier): void {
  const { batches } = wakeFork(context, carrier);
  if (carrier.cursor.kind !== 'gather') return;
  context.clearTimer(carrier.cursor.task);
  carrier.cursor = { kind: 'idle' };
  delete batches.open[carrier.batch.name ?? ''];
  batches.due.push(carrier.id);
}

/**
 * An interrupted item leaves a batch that has not gone. One that has gone keeps its members, so the item waits for its
 * outcome, and the call is cancelled only once no item wants it.
 */
export function leaveBatch(context: Context, item: Branch, cursor: Awaiting): void {
  if (typeof cursor.carrier !== 'number') return;
  const carrier = openCarrier(context, cursor.carrier);
  const { batch, cursor: call } = carrier;
  if (batch.ended) return;
  batch.wanted -= 1;
  if (call.kind === 'await') {
    if (batch.wanted > 0) return;
    call.isCancelling = true;
    context.command({ kind: 'cancel', task: call.task });
    return;
  }
  const { batches } = wakeFork(context, item);
  cursor.carrier = null;
  if (!batch.holdsSlots) batches.waiting -= 1;
  context.state.enqueue(item);
  if (batch.wanted > 0) return;
  closeBatch(context, carrier);
  batches.due.splice(batches.due.indexOf(carrier.id), 1);
  context.state.drop(carrier.id);
}
