// Works out what a replay would do, and changes nothing. The plan that people see and the replay itself both come from it.

import { decode, type Value, type ValueMap, withSuggestion } from '@stepwell/expressions';
import type { Path, Program, Step } from '@stepwell/language';
import { findCutOffRisk } from '../batch/cut-off.ts';
import type { Files } from '../edits/compare.ts';
import { checkDependencies } from '../plan/reopen.ts';
import { stepsByPath } from '../program.ts';
import type { TaskId, Unseen } from '../protocol.ts';
import { type Branch, type Mark, ROOT } from '../state/branch.ts';
import type { Header } from '../state/header.ts';
import type { State } from '../state/state.ts';
import { mayBeCaught, mostFailures } from '../steps/tolerance.ts';
import { checkPosition, checkStep, findStep, Refusal, Risk } from './checks.ts';
import { pastChildrenOf } from './children.ts';
import { findMoveRisk } from './corrected.ts';
import { forksOf, pathOfMark } from './mark.ts';
import { findOnward, findUnseen, type Onward, onwardFromInputs, type Reach, reviseWith } from './onward.ts';
import { type Chosen, type ParkedItem, unpark } from './parking.ts';
import { pastOf } from './past.ts';
import { stepsFrom } from './region.ts';
import { type Rewound, rewindAll } from './rewind.ts';
import { canSeal, isSealedOff } from './sealed.ts';
import { isUndoneLater } from './undoing.ts';

export interface ReplayRequest {
  readonly items: readonly ParkedItem[];
  /** For each fork, the dead branches that were not chosen. Those that were given up are not in `count`. */
  readonly stillDead: ReadonlyMap<number, { readonly count: number; readonly givenUp: number; readonly first: string }>;
  /** The keys of the chosen children that the run has gone past. */
  readonly children: readonly TaskId[];
  /** The run's own branch goes on from where it stopped. It does so anyway for a chosen item of the fork that it stopped at. */
  readonly isRootChosen: boolean;
  readonly rewind?: string;
  /** It is to go on in spite of what it would be refused for beforehand. */
  readonly isInPlace: boolean;
  /** And in spite of what a pass has found on its way at these steps. */
  readonly waived?: readonly string[];
  /** And, in a child, in spite of the risk that its new inputs bring. */
  readonly isRegardless?: boolean;
  /** Mended items are not carried on through the steps after their forks. */
  readonly isItemsOnly: boolean;
  /** It is a child, and its parent now gives it other inputs. */
  readonly hasNewInputs?: boolean;
  /** The names of those that have not changed. */
  readonly sameInputs?: readonly string[];
  readonly correction?: { readonly item: number; readonly values: ValueMap };
  readonly seen: Reach['seen'];
  readonly tried: Files['tried'];
  /** The Program that the run has had so far. */
  readonly original: Program;
}

export interface Prepared extends Pick<ReplayRequest, 'stillDead' | 'correction' | 'waived'>, Pick<Rewound, 'rewound'> {
  readonly chosen: readonly Chosen[];
  /** Dead items that a pass which stopped on the way has yet to come to. */
  readonly awaited: readonly Chosen[];
  /** The forks and children that the run has gone past, as in HIDDEN.past. */
  readonly past: readonly number[];
  /** Where the run's own branch goes on, if it does. */
  readonly resume?: Mark;
  readonly target?: Path;
  /** The values that the correction replaces. */
  readonly replaced?: ValueMap;
  readonly onward?: Onward;
  /** The pass begins at a fan-out over rows, of which it runs only the chosen items. */
  readonly isSealed?: true;
  /** The forks in which only dead items go on. */
  readonly heldBack: ReadonlySet<number>;
  readonly unseen?: Unseen[];
  readonly altered?: Header['altered'];
  readonly revised?: Header['revised'];
}

type Run = { readonly program: Program; readonly state: State };

/** Throws a Refusal where the replay cannot be done, and gives nothing where it has nothing to do. */
export function prepareReplay(program: Program, state: State, request: ReplayRequest): Prepared | undefined {
  const run = { program, state };
  const root = state.peek(ROOT) as Branch;
  const target = request.rewind === undefined ? undefined : findStep(program, request.rewind);
  const asked = request.items.map(({ parkedJson, ...item }): Chosen => {
    const { parked, variables } = unpark(decode(parkedJson));
    return { ...item, parked, variables, stopped: parked.mark };
  });
  const { items, rootMark, rewound } = target
    ? rewindAll(run, asked, root.mark, target)
    : { items: asked, rootMark: root.mark, rewound: new Map() };

  // A fan-out that a mark is still inside of goes on in place. The run has gone past any other.
  const isOutdated = outdatedBy(run);
  const current = items.filter((item) => !isOutdated(item));
  const inPlace = new Set([...forksOf(rootMark), ...current.flatMap(({ parked }) => forksOf(parked.mark))]);
  for (const { path } of items) checkStep(program, path, ['fork']);
  const chosen = current.filter(({ fork }) => inPlace.has(fork) || pastOf(run, fork));
  const awaited = items.filter((item) => item.isDead && isOutdated(item));
  const forks = new Set(chosen.map(({ fork }) => fork));
  const past = [...[...forks].filter((fork) => !inPlace.has(fork)), ...request.children.map((key) => -key)];
  const isResumed = request.isRootChosen || awaited.length > 0 || forksOf(rootMark).some((fork) => forks.has(fork));
  // A guard that is not decided again would only raise once more, with a message that is made from the mended data.
  const isAtRaise =
    stepsByPath(program).get(rootMark?.failure?.path ?? '')?.kind === 'raise' && rootMark?.cursor.kind === 'enter';
  const staysFailed = request.isItemsOnly && isAtRaise && past.length > 0 && !target && program === request.original;
  const resume = isResumed && !staysFailed ? rootMark : undefined;

  const reach = { program, seen: request.seen, stop: root.mark };
  const revised = reviseWith(reach, request.original, state.header.revised);
  const altered = [
    { mark: resume, path: resume?.frames[0]?.path },
    ...chosen.map(({ stopped: mark, path }) => ({ mark, path })),
  ].flatMap(({ mark, path }) => (needsPass(mark) && path !== undefined ? path : []));
  const ahead = [...new Set(awaited.map(({ path }) => path))];
  const changes = { past, ahead, altered: [...new Set([...(state.header.altered ?? []), ...altered])] };
  const carried = carryOn(run, reach, request, changes, revised);
  const { onward } = carried;
  if (program !== request.original) checkPinned(run);
  if (!resume && past.length === 0 && !onward) return undefined;
  if (target && rewound.size === 0)
    throw new Refusal(`Nothing that failed can go back to "${target.path}"; a new run can start there with --from.`);
  if (onward && wasStopped(state.header) && !resume)
    throw new Refusal(
      'The run was stopped on its way, so some of its items cannot be carried on alone. Replay all of it, or add --items-only.',
    );
  const heldBack = findHeldBack(run, request, chosen, [rootMark, ...current.map(({ parked }) => parked.mark)]);
  const isUndone =
    checkMarks(run, request, resume, { chosen, awaited, past }) ||
    [...new Set([program, request.original])].some((one) =>
      isUndoneLater(run, { ...reach, program: one }, chosen, past),
    );
  const risk = onward && [onward.risk, rewordingRisk(run, onward)].filter(Boolean).join(' ');
  checkRisks(request, isUndone, risk, findMoveRisk(run, request, [...chosen, ...awaited], rewound, target?.path));
  const going = [...chosen, ...awaited].filter(({ fork, isDead }) => isDead || !heldBack.has(fork));
  const cutOff = !request.isInPlace && findCutOffRisk(program, state, going, request.correction?.item);
  if (cutOff) throw new Risk(cutOff);
  if (request.isItemsOnly && resume && isCarrying(run, reach, resume))
    throw new Refusal(
      'An onward replay has stopped on its way, and going on would carry its items further. Leave out --items-only.',
    );
  const { stillDead, correction } = request;
  // A waiver is for the data of its own pass.
  const earlier = onward || state.header.ending?.status === 'completed' ? [] : (state.header.waived ?? []);
  const waived = [...new Set([...earlier, ...(request.waived ?? [])])];
  const replaced = correction && findReplaced(program, [...chosen, ...awaited], correction);
  const isSealed =
    (onward && awaited.length === 0 && !request.hasNewInputs && canSeal(run, onward, changes.altered, revised)) ||
    undefined;
  const outcome = { ...carried, isSealed, heldBack, revised, stillDead, correction, waived, replaced };
  return { chosen, awaited, past, resume, rewound, target: target?.path, ...outcome };
}

/** A handler's effects cannot be taken back, so with those a replay is refused, or goes on in place as it was told to. */
function needsPass(mark: Mark | undefined): boolean {
  return Boolean(mark?.isHandling || (mark?.isAltered && mark.undoneFrom === undefined));
}

/** By a cancel, or by a failure of the run as a whole, such as its timeout. */
function wasStopped({ ending }: Header): boolean {
  return ending?.status === 'cancelled' || (ending?.status === 'failed' && ending.failure.path === undefined);
}

/** A pass puts the positions of the items in its forks out of date, until it has come to each. */
function outdatedBy({ program, state }: Run): (item: Chosen) => boolean {
  const { pass } = state.header;
  const region = new Set(pass && stepsFrom(program, pass.from).map(({ path }) => path));
  return ({ parked, path }) => parked.pass !== pass?.number && region.has(path) && !isSealedOff(pass, path);
}

interface Changes {
  readonly past: readonly number[];
  /** The forks of dead items that a pass which stopped on the way has yet to come to. */
  readonly ahead: readonly Path[];
  /** The steps whose handlers have set variables for a failure. */
  readonly altered: readonly Path[];
}

export function checkPinned({ program, state }: Run): void {
  const lacking = state.header.pinned?.find((path) => !stepsByPath(program).has(path));
  if (lacking !== undefined)
    throw new Refusal(
      `An earlier replay corrected or rewound the run at "${lacking}", so this file has to keep that step.`,
    );
}

function carryOn(
  run: Run,
  reach: Reach,
  { isItemsOnly, hasNewInputs, sameInputs }: ReplayRequest,
  { past, ahead, altered }: Changes,
  revised: Header['revised'],
): Pick<Prepared, 'onward' | 'unseen' | 'altered'> {
  const { program, state } = run;
  const { unseen = [] } = state.header;
  const children = pastChildrenOf(state).filter(({ key, isCaught }) => isCaught && past.includes(-key));
  const isCaught = (step: Step | undefined): boolean =>
    step?.kind === 'fork' ? mayBeCaught(program, step) : children.some(({ path }) => path === step?.path);
  const mendedAt = (paths: Path[]) => {
    for (const path of paths) checkStep(program, path);
    return new Map(paths.map((path) => [path, isCaught(stepsByPath(program).get(path))]));
  };
  const now = [...new Set([...past.map((id) => String(pastOf(run, id)?.get('path'))), ...ahead])];
  const earlier = unseen.flatMap(({ step, items }) => (items > 0 ? step : []));
  if (hasNewInputs) return { onward: onwardFromInputs(reach, mendedAt([...now, ...earlier]), revised, sameInputs) };
  const isAhead = ahead.length > 0 || pastChildrenOf(state).some(({ key, isAhead }) => isAhead && past.includes(-key));
  if (isItemsOnly && now.length + earlier.length > 0) {
    if (isAhead) throw new Refusal('An onward replay has stopped before it came to these items. Go on with --onward.');
    return { unseen: findUnseen(reach, mendedAt(now), unseen), altered: altered.length > 0 ? altered : undefined };
  }
  if (now.length + earlier.length + altered.length === 0) return {};
  // The run has no variables for a step that the last pass did not come to.
  const starts = [...altered, ...(isAhead && state.header.pass ? [state.header.pass.from] : [])];
  return { onward: findOnward(reach, mendedAt([...now, ...earlier]), starts, revised) };
}

/** The forks that keep more dead items than they bear, so that only their chosen dead ones run. `marks` hold their frames. */
function findHeldBack(
  { program }: Run,
  { stillDead }: ReplayRequest,
  chosen: readonly Chosen[],
  marks: readonly (Mark | undefined)[],
): Set<number> {
  const frames = new Map(
    marks.flatMap((mark) => mark?.frames ?? []).flatMap((frame) => (frame.kind === 'fork' ? [[frame.id, frame]] : [])),
  );
  const paths = new Map([...frames.values(), ...chosen].map((one) => ['fork' in one ? one.fork : one.id, one.path]));
  const heldBack = new Set<number>();
  for (const [fork, path] of paths) {
    const step = stepsByPath(program).get(path);
    if (step?.kind === 'fork' && (stillDead.get(fork)?.count ?? 0) > mostFailures(step, frames.get(fork)))
      heldBack.add(fork);
  }
  const withDead = new Set(chosen.filter(({ isDead }) => isDead).map(({ fork }) => fork));
  const held = chosen.find(({ fork }) => heldBack.has(fork) && !withDead.has(fork));
  if (held)
    throw new Refusal(`"${held.path}" stops at a failure, so its cancelled items go on only with its dead ones.`);
  return heldBack;
}

/** Says whether a handler may have undone earlier work. */
function checkMarks(
  run: Run,
  { isItemsOnly, rewind, correction }: ReplayRequest,
  resume: Mark | undefined,
  { chosen, awaited, past }: Pick<Prepared, 'chosen' | 'awaited' | 'past'>,
): boolean {
  const marks = [...(resume ? [resume] : []), ...chosen.map(({ parked }) => parked.mark)];
  for (const mark of marks) checkPosition(run.program, mark);
  const [top] = resume?.frames ?? [];
  if (top?.kind === 'fork' && top.plan) checkDependencies(run.program, run.state, top);
  const finishesHandlers = !isItemsOnly && !rewind && !correction;
  const isUndoing = ({ undoneFrom, isHandling }: Mark): boolean =>
    undoneFrom !== undefined && !(isHandling && finishesHandlers);
  const reopened = [...marks, ...awaited.map(({ parked }) => parked.mark)];
  return reopened.some(isUndoing) || past.some((id) => pastOf(run, id)?.has('isUndone'));
}

/** A pass knows a call by its step and, if mended data reaches it, by its arguments. An upgrade may have changed either. */
function rewordingRisk({ program, state }: Run, { affected, from }: Onward): string | undefined {
  const { reworded = [], renamed = [], pass } = state.header;
  const path =
    reworded.find((one) => affected.includes(one) || pass?.affected.includes(one)) ??
    stepsFrom(program, from).find((step) => renamed.includes(step.path))?.path;
  return (
    path &&
    `The run was upgraded after it had made calls at "${path}", and carrying the items on could make all of those again.`
  );
}

/** One refusal names all that `--in-place` would pass over. A child's new inputs were in no plan, so their risk is found on the way. */
function checkRisks(
  { isInPlace, isRegardless, hasNewInputs }: ReplayRequest,
  isUndone: boolean,
  risk?: string,
  move?: string,
): void {
  const reasons = [
    isUndone &&
      !(isInPlace || isRegardless) &&
      'An "except" or a "finally" has handled this failure, and effects in it or after it may have undone earlier work.',
    !(hasNewInputs ? isRegardless : isInPlace) && risk,
    !(isInPlace || isRegardless) && move,
  ].filter(Boolean);
  if (reasons.length === 0) return;
  if (hasNewInputs) throw new Risk(`${reasons.join(' ')} To go on regardless, add --in-place.`);
  const instead = isUndone
    ? 'Start a new run at a step with --from STEP'
    : move
      ? 'Say where to go on with --rewind STEP or --from STEP'
      : 'Replay the items alone with --items-only';
  throw new Risk(`${reasons.join(' ')} ${instead}, or go on regardless with --in-place.`);
}

/** Whether an onward pass that stopped has finished effects ahead of it which it may run again. */
function isCarrying({ program, state }: Run, { seen }: Reach, stop: Mark): boolean {
  const { isOnward, affected = [] } = state.header.pass ?? {};
  const ahead = isOnward ? stepsFrom(program, stop.frames[0]?.path ?? pathOfMark(stop)) : [];
  return ahead.some(({ kind, path }) => kind === 'call' && affected.includes(path) && seen.has(path));
}

function findReplaced(
  program: Program,
  chosen: readonly Chosen[],
  { item, values }: NonNullable<ReplayRequest['correction']>,
): ValueMap {
  const { parked, variables } = chosen.find((one) => one.parked.entry.id === item) ?? {};
  if (!parked || !variables) throw new Refusal('That item belongs to an attempt at its fan-out that was given up.');
  const step = stepsByPath(program).get(pathOfMark(parked.mark) ?? '');
  if (parked.mark.cursor.kind === 'join' && step?.kind === 'fork' && step.over) {
    throw new Refusal(
      `The item ${parked.item} stopped inside the fan-out "${step.path}". Correct the items that failed there, or add --rewind ${step.path}.`,
    );
  }
  const own = [...variables.keys()].filter((name) => !name.startsWith('#'));
  return new Map(
    Array.from(values.keys(), (name): [string, Value] => {
      if (own.includes(name)) return [name, variables.get(name) ?? null];
      const lack = `The item ${parked.item} has no variable "${name}" of its own (it has ${own.join(', ')})`;
      throw new Refusal(withSuggestion(lack, name, own));
    }),
  );
}
