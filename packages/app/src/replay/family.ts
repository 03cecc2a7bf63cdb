// Reduces chosen runs of one family to what is to be asked of each, from the top down, so that no work is done twice.
import { type Ended, type Reading, readEnded } from '@stepwell/engine';
import { childAt, type Mark, markOfParked, pastChildrenOf, pathOfMark } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { ItemAt } from './approvals.ts';
import { STORED_EARLIER } from './nothing-left.ts';

/** How a parent stands to a child. */
type Link =
  /** A branch stopped at the child: one of a fork's, or with null the run's own. */
  | ({ readonly kind: 'stopped'; readonly item: number | null; readonly isGivenUp: boolean } & ItemAt)
  | { readonly kind: 'passed' | 'caught' };

export interface Member {
  readonly run: store.RunSummary;
  /** It was chosen itself, and not only for a child's sake. */
  isTarget: boolean;
  /** The chosen runs below it that it goes into, by their calls' keys. */
  readonly children: Map<number, Member & { readonly link: Link }>;
  parent?: Member;
  /** Why its parent does not go on with it. */
  detachment?: string;
}

/** Beyond this many children, reading all of a parent's failed branches is quicker than searching them for each. */
const SEARCHED = 20;

/** Gives the members that no run above them takes along. */
export async function reduceFamily(
  reading: Reading,
  targets: readonly store.RunSummary[],
  isBulk = false,
): Promise<Member[]> {
  const members = new Map<string, Member>(
    targets.map((run) => [run.key, { run, isTarget: true, children: new Map() }]),
  );
  for (let keys = targets.flatMap(({ parent }) => parent ?? []); keys.length > 0; ) {
    const unknown = [...new Set(keys)].filter((key) => !members.has(key));
    const parents = await store.readRunSummaries(reading.db, unknown);
    for (const run of parents) members.set(run.key, { run, isTarget: false, children: new Map() });
    keys = parents.flatMap(({ parent }) => parent ?? []);
  }
  for (const member of members.values()) member.parent = members.get(member.run.parent ?? '');

  const isWanted = (member: Member): boolean => member.isTarget || member.children.size > 0;
  const deepestFirst = [...members.values()].sort((a, b) => b.run.depth - a.run.depth);
  const byParent = new Map<Member | undefined, Member[]>(deepestFirst.map((member) => [member, []]));
  for (const member of deepestFirst) byParent.get(member.parent)?.push(member);
  for (const parent of deepestFirst) {
    const children = byParent.get(parent)?.filter(isWanted) ?? [];
    if (children.length > 0) await linkChildren(reading, parent, children, isBulk);
  }
  return deepestFirst.filter((member) => isWanted(member) && (!member.parent || member.detachment)).reverse();
}

export function hasTargetAbove({ parent }: Member): boolean {
  return parent !== undefined && (parent.isTarget || hasTargetAbove(parent));
}

async function linkChildren(
  reading: Reading,
  parent: Member,
  children: readonly Member[],
  isBulk: boolean,
): Promise<void> {
  const { db } = reading;
  const { id, key, status } = parent.run;
  const [row] = (await store.readOpenRuns(db, [key])) as [store.OpenRun];
  const refs = await store.findChildren(db, key, { ids: children.map(({ run }) => run.id) });
  const callKeys = new Map(refs.map((ref) => [ref.key, ref.call_key]));
  const latest = new Set((await store.findChildren(db, key, { keys: [...callKeys.values()] })).map((ref) => ref.key));
  const links = row.finished_at ? await findLinks(db, await readEnded(reading, row), refs) : new Map<number, Link>();
  const isWholeAsked = parent.isTarget || hasTargetAbove(parent);
  for (const child of children) {
    const callKey = callKeys.get(child.run.key) as number;
    const link = latest.has(child.run.key) ? links.get(callKey) : undefined;
    if (!row.finished_at) child.detachment = `its parent ${id} has not ended`;
    else if (!link && child.run.status === 'completed' && (await store.readGap(db, child.run.key)))
      child.detachment = `its parent ${id} ${STORED_EARLIER}`;
    else if (!link) child.detachment = `its parent ${id} has gone on without it, or has started another in its place`;
    else if (link.kind === 'caught' && isBulk) child.detachment = `its parent ${id} has caught its failure`;
    else if (link.kind === 'stopped' && link.isGivenUp && isBulk)
      child.detachment = `its item ${link.name} in run ${id} has been given up`;
    else if (link.kind === 'stopped' && status === 'cancelled' && !isWholeAsked)
      child.detachment = `its parent ${id} was cancelled, and goes on only if that is replayed itself`;
    else parent.children.set(callKey, Object.assign(child, { link }));
  }
}

async function findLinks(db: store.Db, { row, state, program }: Ended, refs: readonly store.ChildRef[]) {
  const links = new Map<number, Link>(
    pastChildrenOf(state).map(({ key, isCaught }) => [key, { kind: isCaught ? 'caught' : 'passed' }]),
  );
  const keysById = new Map(refs.map(({ id, call_key }) => [id, call_key]));
  const given = await store.listGivenUp(db, row.key);
  const forks = program.steps.flatMap(({ kind, path }) => (kind === 'fork' ? path : []));
  const givenUp = new Set<number | null>([
    ...given,
    ...(given.length > 0 ? await store.listInside(db, row.key, given, forks) : []),
  ]);
  const add = (mark: Mark | undefined, item: number | null, name?: string): void => {
    const child = childAt(program, mark);
    const key = child?.key ?? keysById.get(child?.id ?? '');
    const path = (mark && pathOfMark(mark)) ?? '';
    if (key !== undefined) links.set(key, { kind: 'stopped', item, name, path, isGivenUp: givenUp.has(item) });
  };
  add(state.stoppedAt, null);
  const texts = refs.flatMap(({ id, call_key }) => [id, `"keyTask":${call_key}`]);
  for (const { id, parked } of await store.listParkedWith(db, row.key, refs.length > SEARCHED ? undefined : texts))
    add(markOfParked(parked), id, JSON.parse(parked)[0].item);
  return links;
}
