import { decode, fromPlain, type Value } from '@stepwell/expressions';
import { startClock } from '../clock.ts';
import type { Context } from '../context.ts';
import { checkDependencies } from '../plan/reopen.ts';
import type { Replay } from '../protocol.ts';
import { HIDDEN, ROOT } from '../state/branch.ts';
import { checkPosition, checkStep, findStep, Refusal } from './checks.ts';
import { forksOf } from './mark.ts';
import { type Chosen, unpark } from './parking.ts';
import { ownersOf, pastOf } from './past.ts';
import { continueReplay } from './restore.ts';
import { rewindAll } from './rewind.ts';

/** Reopens an ended run. It throws a Refusal, after which the state must be discarded, where that cannot be done. */
export function replay(context: Context, request: Replay): void {
  const { state, program } = context;
  const root = state.open(ROOT);
  const target = request.rewind === undefined ? undefined : findStep(program, request.rewind);
  const asked = request.items.map((item): Chosen => ({ ...item, ...unpark(decode(item.parkedJson)) }));
  const { items, rootMark, isRewound } = target
    ? rewindAll(context, asked, root.mark, target)
    : { items: asked, rootMark: root.mark, isRewound: false };

  // A fan-out that a mark is still inside of goes on in place. The run has gone past any other.
  const inPlace = new Set([...forksOf(rootMark), ...items.flatMap(({ parked }) => forksOf(parked.mark))]);
  for (const { path } of items) checkStep(program, path, ['fork']);
  const chosen = items.filter(({ fork }) => inPlace.has(fork) || pastOf(context, fork));
  const past = [...new Set(chosen.map(({ fork }) => fork))].filter((fork) => !inPlace.has(fork));
  const resume =
    !request.isFiltered || chosen.some(({ fork }) => forksOf(rootMark).includes(fork)) ? rootMark : undefined;

  if (!resume && past.length === 0) throw new Refusal('Nothing in this run is left to replay.');
  if (target && !isRewound)
    throw new Refusal(`Nothing that failed can go back to "${target.path}"; a new run can start there with --from.`);
  checkNotHeldBack(context, request, chosen);
  const marks = [...(resume ? [resume] : []), ...chosen.map(({ parked }) => parked.mark)];
  for (const mark of marks) checkPosition(program, mark);
  const [top] = resume?.frames ?? [];
  if (top?.kind === 'fork' && top.plan) checkDependencies(context, root, top);
  if (
    !request.isInPlace &&
    (marks.some(({ undoneFrom }) => undoneFrom !== undefined) ||
      past.some((fork) => pastOf(context, fork)?.has('isUndone')))
  ) {
    throw new Refusal(
      'An "except" or a "finally" with effects has run for this failure, and may have undone earlier work. ' +
        'Start a new run at a step with --from STEP, or go on regardless with --in-place.',
    );
  }

  const ownPast = handOut(context, past, chosen);
  storeChosen(context, request, chosen);
  const args = state.variables.get(ROOT, 'args');
  const added = [...request.defaults].filter(([name]) => args instanceof Map && !args.has(name));
  state.variables.edit(
    ROOT,
    'args',
    [],
    added.map(([name, value]) => ['set', value, name]),
  );
  Object.assign(state.header, { steps: 0, yieldTask: undefined });
  Object.assign(root, { stop: undefined, mark: undefined, replay: { past: ownPast, mark: root.mark, resume } });
  startClock(context, program.timeoutMs);
  continueReplay(context, root);
}

function checkNotHeldBack(context: Context, { stillDead }: Replay, chosen: readonly Chosen[]): void {
  const withDead = new Set(chosen.filter(({ isDead }) => isDead).map(({ fork }) => fork));
  const held = chosen.find(
    ({ fork, path }) => stillDead.has(fork) && !withDead.has(fork) && context.step(path, 'fork').onError === 'stop',
  );
  if (held)
    throw new Refusal(`"${held.path}" stops at a failure, so its cancelled items go on only with its dead ones.`);
}

/** Gives each past fan-out to the nearest branch around it that goes on, so that they can share variables. The rest are the run's. */
function handOut(context: Context, past: readonly number[], chosen: readonly Chosen[]): number[] {
  const byEntry = new Map(chosen.map((item) => [item.parked.entry.id, item]));
  return past.filter((fork) => {
    const [host] = ownersOf(context, fork).flatMap((entry) => byEntry.get(entry) ?? []);
    if (host) host.parked = { ...host.parked, past: [...(host.parked.past ?? []), fork] };
    return !host;
  });
}

/** Each fork finds its own branches here when it is reopened: the failed ones first. */
function storeChosen({ state, world }: Context, request: Replay, chosen: readonly Chosen[]): void {
  for (const name of state.variables.of(ROOT).keys())
    if (name.startsWith(HIDDEN.reopened(''))) state.variables.unset(ROOT, name);
  const byFork = new Map<number, Chosen[]>(Array.from(request.stillDead.keys(), (fork) => [fork, []]));
  for (const item of chosen) {
    const siblings = byFork.get(item.fork) ?? [];
    siblings.push(item);
    byFork.set(item.fork, siblings);
  }
  for (const [fork, items] of byFork) {
    const branches = items
      .toSorted((a, b) => Number(b.isDead) - Number(a.isDead))
      .map(({ parked, variables }) => [fromPlain(parked), variables]);
    const { count = 0, first = null } = request.stillDead.get(fork) ?? {};
    const record = {
      stillDead: count,
      firstFailure: first,
      deadChosen: items.filter(({ isDead }) => isDead).length,
      branches,
    };
    state.variables.set(ROOT, HIDDEN.reopened(fork), new Map<string, Value>(Object.entries(record)), world.limits);
  }
}
