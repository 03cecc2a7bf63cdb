// A fan-out that its branch has gone past, under `ignore` or a `try`, and whose failed items can still run again.
import { encode, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { Path, StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { locksAround } from '../gates.ts';
import { BranchScope } from '../scope.ts';
import { type Branch, type ForkFrame, HIDDEN, ROOT } from '../state/branch.ts';
import { digest } from './digest.ts';
import { pack, unpack } from './packing.ts';

/** Stands for the run's own branch among the numbers that branches have in the ledger. */
const RUN_ENTRY = -1;

export const entryOf = ({ entry }: Branch): number => entry?.id ?? RUN_ENTRY;

export function pastOf({ state }: Pick<Context, 'state'>, fork: number): ValueMap | undefined {
  return state.variables.get(ROOT, HIDDEN.past(fork)) as ValueMap | undefined;
}

/** The branch that ran the fan-out, and those around it, innermost first. */
export function ownersOf(context: Pick<Context, 'state'>, fork: number): number[] {
  return (pastOf(context, fork)?.get('owners') ?? []) as number[];
}

/**
 * Keeps the outer variables that a fan-out's steps read, as they are at its end. Those that never change are not copied,
 * and neither are the run's own shared ones.
 */
export function keepPast(context: Context, parent: Branch, frame: ForkFrame, step: StepOf<'fork'>): void {
  const { variables } = context.state;
  const around = context.state.lineageOf(parent);
  const [kept, holders] = [new Map<string, Value>(), new Map<string, Value>()];
  for (const name of step.reads) {
    const holder = around.find(({ id }) => variables.get(id, name) !== undefined);
    const isShared = step.shared.includes(name);
    if (!holder || (holder.id === ROOT && (isShared || context.program.constants?.includes(name)))) continue;
    kept.set(name, variables.get(holder.id, name) ?? null);
    if (isShared) holders.set(name, entryOf(holder));
  }
  const results = variables.get(parent.id, HIDDEN.results(frame));
  const isLooping = parent.frames.some(({ kind }) => kind === 'loop');
  const record = {
    path: step.path,
    variables: pack(kept, 1),
    holders,
    owners: around.map(entryOf),
    locks: fromPlain(locksAround(context.state, parent)),
    results: results && !isLooping ? digest(encode(results)) : null,
    ...(frame.isOverRows && { rows: frame.total, ids: variables.get(parent.id, HIDDEN.ids(frame)) ?? null }),
  };
  variables.set(ROOT, HIDDEN.past(frame.id), new Map<string, Value>(Object.entries(record)));
  context.state.header.mayChange = true;
}

/** The numbers of all forks and children that the run has gone past. */
export function listPast({ state }: Pick<Context, 'state'>): number[] {
  const prefix = HIDDEN.past('');
  return [...state.variables.of(ROOT).keys()].flatMap((name) =>
    name.startsWith(prefix) ? Number(name.slice(prefix.length)) : [],
  );
}

/** Counts an item or a child that was mended behind the run's back. Says whether any step could have used it. */
export function countUnseen({ state }: Context, path: Path): boolean {
  const unseen = state.header.unseen?.find(({ step }) => step === path);
  if (unseen) unseen.items += 1;
  return unseen !== undefined;
}

/** What an item of a past fan-out starts with: all that was kept, but for what it can still share with a live branch. */
export function enclosingVariables(context: Context, host: Branch, fork: number): [string, Value][] {
  const past = pastOf(context, fork) as ValueMap;
  const live = context.state.lineageOf(host).map(entryOf);
  const holders = past.get('holders') as ValueMap;
  return [...unpack(past.get('variables'))].filter(([name]) => !live.includes(holders.get(name) as number));
}

/** Lets replayed items fill their places in the `result` list, if the variable still holds the fan-out's own. */
export function reopenResults(context: Context, host: Branch, frame: ForkFrame, { result }: StepOf<'fork'>): void {
  const isOwner = ownersOf(context, frame.id)[0] === entryOf(host);
  const list = isOwner && result !== undefined ? new BranchScope(context, host).read(result) : undefined;
  if (list && digest(encode(list)) === pastOf(context, frame.id)?.get('results'))
    context.state.variables.set(host.id, HIDDEN.results(frame), list);
}

export function closeResults(context: Context, host: Branch, frame: ForkFrame, { result }: StepOf<'fork'>): void {
  const { variables } = context.state;
  const list = variables.get(host.id, HIDDEN.results(frame));
  if (!list || result === undefined) return;
  variables.unset(host.id, HIDDEN.results(frame));
  new BranchScope(context, host).writeRegardless(result, list);
  if (pastOf(context, frame.id))
    variables.edit(ROOT, HIDDEN.past(frame.id), [], [['set', digest(encode(list)), 'results']]);
}
