// In an onward pass, a fork that the run has been through before keeps its rows in the ledger.

import { encode, type Value } from '@stepwell/expressions';
import type { StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import type { Doubt } from '../protocol.ts';
import { isCounted } from '../replay/counting.ts';
import { digest } from '../replay/digest.ts';
import { hasRowKeys } from '../replay/picks.ts';
import type { StoredItem } from '../rows/reading.ts';
import { type Branch, type ForkFrame, HIDDEN } from '../state/branch.ts';
import { mostFailures } from '../steps/tolerance.ts';
import { findDoubt, pairElements } from './elements.ts';
import { isChosen } from './held.ts';
import type { Journal } from './journal.ts';
import { isAffected, isLoose, withdraw } from './match.ts';
import { joinDigest, type PastItem, splitDigest } from './records.ts';
import { roundOf } from './rounds.ts';

type Fork = StepOf<'fork'>;

/** A branch's number in the ledger. */
export function idOf({ state }: Context, owner: Readonly<Branch>, frame: ForkFrame, index: number): number {
  const ids = frame.isRedone && (state.variables.get(owner.id, HIDDEN.ids(frame)) as number[] | undefined);
  return ids ? (ids[index] as number) : frame.id + index;
}

/**
 * What tells an item from its neighbours where mended items may yet be put between them: its round, and its
 * element unless a key names that. Until the run has passed over a failure, only a parent can change its lists.
 * For a fan-out that reads rows, `rows` are these items.
 */
export function digestsOf(
  context: Context,
  owner: Branch,
  frame: ForkFrame,
  from: number,
  to: number,
  rows?: readonly StoredItem[],
) {
  if (!mayChange(context)) return undefined;
  const round = roundOf(context, owner) ?? '';
  const hasElements = frame.reading?.hasDigests ?? needsDigests(context, context.step(frame.path, 'fork'));
  if (!hasElements && round === '') return undefined;
  const list = context.state.variables.get(owner.id, HIDDEN.items(frame)) as Value[];
  const elementAt = (at: number): string =>
    hasElements ? digest(rows?.[at]?.json ?? encode(list[from + at] ?? null)) : '';
  return Array.from({ length: to - from }, (_, at) => joinDigest(round, elementAt(at)));
}

const mayChange = ({ state, world }: Context): boolean => state.header.mayChange ?? world.isChild ?? false;

/** Whether the ledger keeps a digest of each of the fork's elements. */
export function needsDigests(context: Context, step: Fork): boolean {
  return mayChange(context) && step.over !== undefined && !hasRowKeys(step);
}

/** Gives the frame the rows that its branches had, or else the doubt that pauses the pass. Their keys must be known. */
export function alignFork(
  context: Context,
  journal: Journal,
  owner: Branch,
  frame: ForkFrame,
  step: Fork,
): ForkFrame | Doubt {
  const { variables } = context.state;
  const fork = journal.fork(owner.entry?.id ?? null, step.path, roundOf(context, owner));
  if (fork === undefined || frame.total === 0) return frame;

  const rows = journal.itemsOf(fork);
  const { matched, loose, isAdrift, doubt } = match(context, owner, frame, step, rows);
  if (doubt) return doubt;
  journal.useFork(fork);
  const aligned: ForkFrame = { ...frame, id: fork, isRedone: true, isAdrift: isAdrift || undefined };
  for (const name of [HIDDEN.items, HIDDEN.keys, HIDDEN.plan]) {
    const value = variables.get(owner.id, name(frame));
    variables.unset(owner.id, name(frame));
    if (value !== undefined) variables.set(owner.id, name(aligned), value);
  }
  const ids = matched.map((row, index) => row?.id ?? frame.id + index);
  if (ids.some((id, index) => id !== fork + index)) variables.set(owner.id, HIDDEN.ids(aligned), ids);
  if (loose.length > 0)
    variables.set(owner.id, HIDDEN.loose(aligned), new Map(loose.map(({ id }) => [String(id), true])));

  const kept = new Set(matched);
  for (const { id, state } of rows.filter((row) => !kept.has(row))) {
    if (state === 'dead') context.command({ kind: 'item', id, state: 'cancelled', parkedJson: null });
  }
  // An approval must not pass to the row's heir, in a later pass either.
  const inherited = loose.flatMap((row) => (kept.has(row) ? journal.approvalsUnder(row.id) : []));
  withdraw(context, journal, inherited);
  const isLeftDead = (row?: PastItem): boolean =>
    row?.state === 'dead' && !row.isGivenUp && !isChosen(context, row.id) && !isLoose(context, owner, aligned, row.id);
  aligned.holdsCancelled = (!step.plan && matched.filter(isLeftDead).length > mostFailures(step, frame)) || undefined;
  owner.frames[owner.frames.length - 1] = aligned;
  owner.isRecalling = true;
  return aligned;
}

interface Matching {
  /** For each new branch, its old row. */
  readonly matched: readonly (PastItem | undefined)[];
  readonly loose: readonly PastItem[];
  readonly isAdrift?: boolean;
  readonly doubt?: Doubt;
}

/** Rows are found by their keys, or else by their elements, and what is left by its position. */
function match(context: Context, owner: Branch, frame: ForkFrame, step: Fork, rows: readonly PastItem[]): Matching {
  const keys = context.state.variables.get(owner.id, HIDDEN.keys(frame)) as string[] | undefined;
  const mayHaveMoved = step.over !== undefined && !hasRowKeys(step) && isAffected(context, frame.path);
  const digests =
    mayHaveMoved && splitDigest(rows[0]?.digest).element ? digestsOf(context, owner, frame, 0, frame.total) : undefined;
  const counters = context.state.header.pass?.counters ?? [];
  const isAdrift = (mayHaveMoved && !digests) || counters.includes(frame.path);
  if (!digests) {
    const byKey = new Map(rows.map((row) => [row.key, row]));
    const matched = Array.from({ length: frame.total }, (_, index) => byKey.get(keys?.[index] ?? String(index)));
    const kept = new Set(matched);
    return { matched, loose: rows.filter((row) => !kept.has(row)), isAdrift };
  }
  const places = keys && new Map(keys.map((key, place) => [key, place]));
  const placeOf = ({ key }: PastItem): number => (places ? (places.get(key) ?? frame.total) : Number(key));
  const pairing = pairElements(
    rows.map((row) => ({ row, element: splitDigest(row.digest).element, place: placeOf(row) })),
    digests.map((one) => splitDigest(one).element),
  );
  const byPlace = new Map(pairing.gone.map(({ place, row }) => [place, row]));
  const begun = { ...pairing, gone: pairing.gone.filter(({ row }) => row.hasBegun) };
  return {
    matched: pairing.same.map((old, place) => old?.row ?? byPlace.get(place)),
    loose: pairing.gone.map(({ row }) => row),
    isAdrift,
    doubt: isCounted(context.program, counters, frame.path) ? undefined : findDoubt(context, step, begun),
  };
}
