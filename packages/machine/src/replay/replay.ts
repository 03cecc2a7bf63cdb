import { decode, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { Step } from '@stepwell/language';
import { startClock } from '../clock.ts';
import type { Context } from '../context.ts';
import type { ParkedItem, Replay } from '../protocol.ts';
import { type Branch, type ForkFrame, HIDDEN, type Mark, ROOT } from '../state/branch.ts';
import { checkPosition, checkStep, findStep, Refusal, rewind } from './checks.ts';
import { type Parked, unpark } from './parking.ts';
import { reopenFork, restore } from './restore.ts';

/** How many of a past fan-out's items run again at once, where its own limit is not a constant. */
const PAST_LIMIT = 20;

interface Chosen extends ParkedItem {
  parked: Parked;
  readonly variables: ValueMap;
}

const forksOf = (mark: Mark | undefined): number[] =>
  mark?.frames.flatMap((frame) => (frame.kind === 'fork' ? frame.id : [])) ?? [];

/** Reopens an ended run. It throws a Refusal, after which the state must be discarded, where that cannot be done. */
export function replay(context: Context, request: Replay): void {
  const { state, program } = context;
  const root = state.open(ROOT);
  const target = request.rewind === undefined ? undefined : findStep(program, request.rewind);
  const { items, rootMark, isRewound } = rewindAll(context, request, target);

  // A fan-out that a mark is still inside of goes on in place. The run has gone past any other.
  const inPlace = new Set([...forksOf(rootMark), ...items.flatMap(({ parked }) => forksOf(parked.mark))]);
  const pastOf = (fork: number): ValueMap | undefined =>
    state.variables.get(ROOT, HIDDEN.past(fork)) as ValueMap | undefined;
  const isIgnoring = ({ path }: Chosen): boolean => context.step(path, 'fork').onError === 'ignore';
  for (const { path } of items) checkStep(program, path, ['fork']);
  const chosen = items.filter(
    (item) => inPlace.has(item.fork) || (pastOf(item.fork) && (item.isDead || isIgnoring(item))),
  );
  const past = [...new Set(chosen.map(({ fork }) => fork))].filter((fork) => !inPlace.has(fork));
  const resume =
    !request.isFiltered || chosen.some(({ fork }) => forksOf(rootMark).includes(fork)) ? rootMark : undefined;

  if (!resume && past.length === 0) throw new Refusal('Nothing in this run is left to replay.');
  if (target && !isRewound)
    throw new Refusal(`Nothing that failed can go back to "${target.path}"; a new run can start there with --from.`);
  const marks = [...(resume ? [resume] : []), ...chosen.map(({ parked }) => parked.mark)];
  for (const mark of marks) checkPosition(program, mark);
  if (
    !request.isInPlace &&
    (marks.some(({ undoneFrom }) => undoneFrom !== undefined) || past.some((fork) => pastOf(fork)?.has('isUndone')))
  ) {
    throw new Refusal(
      'An "except" or a "finally" with effects has run for this failure, and may have undone earlier work. ' +
        'Start a new run at a step with --from STEP, or go on regardless with --in-place.',
    );
  }

  storeChosen(context, request, chosen);
  const args = state.variables.get(ROOT, 'args');
  const added = [...request.defaults].filter(([name]) => args instanceof Map && !args.has(name));
  state.variables.edit(
    ROOT,
    'args',
    [],
    added.map(([name, value]) => ['set', value, name]),
  );
  Object.assign(state.header, { steps: 0, yieldTask: undefined, replay: { past, mark: root.mark, resume } });
  Object.assign(root, { stop: undefined, mark: undefined });
  startClock(context, program.timeoutMs);
  continueReplay(context, root);
}

function rewindAll(
  context: Context,
  request: Replay,
  target: Step | undefined,
): { items: Chosen[]; rootMark?: Mark; isRewound: boolean } {
  const { state } = context;
  const items = request.items.map((item): Chosen => ({ ...item, ...unpark(decode(item.parkedJson)) }));
  const rootMark = state.peek(ROOT)?.mark;
  if (!target) return { items, rootMark, isRewound: false };

  const left = new Set<number>();
  let isRewound = false;
  for (const item of items) {
    const mark = item.isDead ? rewind(item.parked.mark, item.path, target) : undefined;
    if (!mark) continue;
    for (const fork of forksOf(item.parked.mark)) left.add(fork);
    item.parked = { ...item.parked, mark };
    isRewound = true;
  }
  // Going back before a fan-out of the run's own would do its finished items again, which is what --from is for.
  const rewoundRoot = rootMark && forksOf(rootMark).length === 0 ? rewind(rootMark, null, target) : undefined;
  for (const fork of left) state.variables.unset(ROOT, HIDDEN.past(fork));
  return {
    items: items.filter(({ fork }) => !left.has(fork)),
    rootMark: rewoundRoot ?? rootMark,
    isRewound: isRewound || rewoundRoot !== undefined,
  };
}

/** Each fork finds its own branches here when it is reopened: the failed ones first. */
function storeChosen({ state, world }: Context, request: Replay, chosen: readonly Chosen[]): void {
  for (const name of state.variables.of(ROOT).keys())
    if (name.startsWith(HIDDEN.reopened(''))) state.variables.unset(ROOT, name);
  const byFork = new Map<number, Chosen[]>(Array.from(request.stillDead.keys(), (fork) => [fork, []]));
  for (const item of chosen)
    byFork
      .set(item.fork, byFork.get(item.fork) ?? [])
      .get(item.fork)
      ?.push(item);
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

/** The run's own branch takes the fan-outs that it had gone past, one after another, and then goes on where it stopped. */
export function continueReplay(context: Context, root: Branch): void {
  const { state } = context;
  const plan = state.header.replay;
  if (!plan) return;
  const id = root.stop ? undefined : plan.past.shift();
  root.frames.length = 0;
  state.enqueue(root);
  if (id !== undefined) {
    const path = String((state.variables.get(ROOT, HIDDEN.past(id)) as ValueMap).get('path'));
    const { limit } = context.step(path, 'fork');
    const counts = { total: 0, listed: 0, started: 0, running: 0, failed: 0 };
    const frame: ForkFrame = {
      kind: 'fork',
      path,
      id,
      ...counts,
      limit: limit.kind === 'literal' ? Number(limit.value) : PAST_LIMIT,
      isPast: true,
    };
    root.frames.push(frame);
    root.cursor = { kind: 'join' };
    reopenFork(context, frame);
    return;
  }
  state.header.replay = undefined;
  if (plan.resume && !root.stop) restore(context, root, plan.resume);
  else {
    root.mark = plan.mark;
    root.cursor = { kind: 'conclude' };
  }
}
