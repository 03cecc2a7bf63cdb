// Whether mended items have to be carried on through the steps after them, and which effects that could run.

import { APPROVE_ACTION, callsOf, type Path, type Program, type Step } from '@stepwell/language';
import { lineageOfStep, orderOf, stepsByPath } from '../program.ts';
import type { Unseen } from '../protocol.ts';
import type { Mark } from '../state/branch.ts';
import type { Header, Pass } from '../state/header.ts';
import { Refusal } from './checks.ts';
import { findCounters, findCountingRisk, isCounted } from './counting.ts';
import { cyclesAround } from './cycles.ts';
import { type Influence, type Sources, traceInfluence } from './influence.ts';
import { pathOfMark } from './mark.ts';
import { firstAround, stepsFrom } from './region.ts';
import { childrenUndoneLater } from './undoing.ts';

/** How far the run has come. */
export interface Reach {
  readonly program: Program;
  /** The steps that have had an effect or, without one, have run. */
  readonly seen: ReadonlySet<Path>;
  /** Where the run stopped, unless it completed. */
  readonly stop: Mark | undefined;
}

/** By path, the forks and child calls with mended items, and whether their failure was caught. */
export type Mended = ReadonlyMap<Path, boolean>;

export interface Onward extends Pick<Pass, 'affected' | 'steered' | 'counters' | 'relisted' | 'undone'> {
  /** Undefined for the step that the run began at. */
  readonly from: Path | undefined;
  /** Why it could repeat an effect. */
  readonly risk?: string;
  /** The effects that the run has had or passed by, and that the pass runs if they now differ or are new. */
  readonly later: readonly Path[];
}

function trace(program: Program, mended: Mended, inputs?: Pick<Sources, 'variables' | 'sameInputs'>): Influence {
  const caught = new Set([...mended].flatMap(([path, isCaught]) => (isCaught ? path : [])));
  return traceInfluence(program, { steps: new Set(mended.keys()), caught, ...inputs });
}

function pathsOf(reach: Reach, influence: Influence): Omit<Onward, 'from' | 'risk' | 'later'> {
  return {
    affected: [...influence.readers],
    steered: [...influence.steered],
    counters: findCounters(reach.program, influence),
    relisted: [...influence.relisted],
    undone: childrenUndoneLater(reach, influence.readers),
  };
}

function isPassed({ program, stop, seen }: Reach, path: Path): boolean {
  const at = stop && (pathOfMark(stop) ?? stop.frames.at(-1)?.path);
  if (at === undefined || orderOf(program, path) < orderOf(program, at)) return true;
  // Items of the fork that it stopped at may have decided against the step.
  const around = lineageOfStep(program, path).slice(1);
  const depth = around.findIndex((step) => step.path === at && step.kind === 'fork' && !step.plan);
  const decides = ({ kind, path }: Step): boolean =>
    (kind === 'switch' || kind === 'loop' || kind === 'fork') && seen.has(path);
  if (depth > 0 && around.slice(0, depth).some(decides)) return true;
  // An earlier round may have gone by it.
  const loopsAround = (one: Path): Path[] => [
    ...cyclesAround(program, one),
    ...lineageOfStep(program, one).flatMap((step) => (step.kind === 'loop' ? step.path : [])),
  ];
  const rounds = loopsAround(at).filter((loop) =>
    stop?.frames.every((frame) => frame.path !== loop || !('index' in frame) || frame.index > 0),
  );
  return loopsAround(path).some((loop) => rounds.includes(loop));
}

/** An `except` that has not run would run only for a new failure, which is no reason to hold a replay up. */
export function isInHandler(program: Program, { path, parent }: Step): boolean {
  const around = stepsByPath(program).get(parent ?? '');
  if (!around) return false;
  return (around.kind === 'try' && around.except?.body === path) || isInHandler(program, around);
}

function laterEffects(reach: Reach, influence: Influence): Path[] {
  const { program, seen } = reach;
  const { readers, steered, gated, provoked } = influence;
  const counters = findCounters(program, influence);
  const askedAgain = callsOf(program, APPROVE_ACTION).filter((path) => isCounted(program, counters, path));
  const isLater = (step: Step): boolean => {
    const { path } = step;
    if (seen.has(path)) return readers.has(path) || steered.has(path) || askedAgain.includes(path);
    const isInfluenced = readers.has(path) || steered.has(path) || gated.has(path);
    return isInfluenced && isPassed(reach, path) && (provoked.has(path) || !isInHandler(program, step));
  };
  return program.steps.filter((step) => step.kind === 'call' && isLater(step)).map(({ path }) => path);
}

/** Gives nothing where no step can tell the difference. The pass has to go through the steps in `altered` in any case. */
export function findOnward(
  reach: Reach,
  mended: Mended,
  altered: readonly Path[],
  revised: Header['revised'],
): Onward | undefined {
  const { program } = reach;
  const influence = trace(program, mended);
  const isNeeded = [...mended].some(([path, isCaught]) => isCaught || stepsByPath(program).get(path)?.kind === 'call');
  if (influence.readers.size + altered.length === 0 && !isNeeded) return undefined;
  const from = firstAround(program, [...mended.keys(), ...altered]);
  const later = new Set([...laterEffects(reach, influence), ...revisedEffects(reach, from, revised)]);
  return { from, ...pathsOf(reach, influence), later: [...later], risk: riskOf(reach, influence, [...later]) };
}

function riskOf({ program, seen }: Reach, influence: Influence, later: readonly Path[]): string | undefined {
  return findCountingRisk(
    program,
    influence,
    later.filter((path) => seen.has(path)),
  );
}

/** A child that its parent gives other inputs goes through all its steps again. */
export function onwardFromInputs(
  reach: Reach,
  mended: Mended,
  revised: Header['revised'],
  sameInputs?: readonly string[],
): Onward {
  checkNotRenamed(reach, undefined, revised);
  const influence = trace(reach.program, mended, { variables: ['args'], sameInputs });
  const risk = riskOf(reach, influence, laterEffects(reach, influence));
  return { from: undefined, ...pathsOf(reach, influence), later: [], risk };
}

/** The steps of a pass that a corrected file has changed, and the calls that it has added, where the run has been. */
function revisedSteps(reach: Reach, from: Path | undefined, revised: Header['revised']) {
  const region = stepsFrom(reach.program, from).filter(({ path }) => isPassed(reach, path) || reach.seen.has(path));
  const changed = region.filter(({ path }) => revised?.changed.includes(path));
  const added = changed.filter(({ kind, path }) => kind === 'call' && !reach.seen.has(path)).map(({ path }) => path);
  return { region, changed, added };
}

function checkNotRenamed(reach: Reach, from: Path | undefined, revised: Header['revised']): void {
  const [[added], [removed]] = [revisedSteps(reach, from, revised).added, revised?.removed ?? []];
  if (added === undefined || removed === undefined) return;
  throw new Refusal(
    `The corrected file lacks the step "${removed}" and has a new one, "${added}". If that is the same effect, ` +
      'carrying the items on would repeat it. Keep its name, or replay the items alone with --items-only.',
  );
}

/** The effects that a corrected file gives to finished items, which a pass takes through that file's steps. */
function revisedEffects(reach: Reach, from: Path | undefined, revised: Header['revised']): Path[] {
  if (!revised) return [];
  checkNotRenamed(reach, from, revised);
  const { region, changed, added } = revisedSteps(reach, from, revised);
  const deciding = new Set(changed.filter(({ kind }) => kind !== 'call').map(({ path }) => path));
  const influence = { ...traceInfluence(reach.program, { steps: deciding }), readers: new Set<Path>() };
  const steered = laterEffects(reach, influence).filter((path) => region.some((step) => step.path === path));
  return [...added, ...steered];
}

/** Adds what a corrected file changes to what earlier ones did. */
export function reviseWith({ program, seen }: Reach, original: Program, before: Header['revised']): Header['revised'] {
  if (program === original) return before;
  const [steps, originals] = [stepsByPath(program), stepsByPath(original)];
  // Only what decides which effects run counts. The arguments of a finished effect may change.
  const logicOf = (step: Step | undefined): string | undefined => {
    if (step?.kind === 'call') return JSON.stringify([step.kind, step.next]);
    if (step?.kind === 'fork') return JSON.stringify([step.over, step.next]);
    return JSON.stringify(step && { ...step, line: 0, column: 0, following: 0, first: 0, guard: 0, stage: 0 });
  };
  const changed = program.steps.filter((step) => logicOf(step) !== logicOf(originals.get(step.path)));
  const removed = original.steps.filter(({ kind, path }) => kind === 'call' && seen.has(path) && !steps.has(path));
  const join = (old: readonly Path[] = [], more: Step[]): Path[] => [
    ...new Set([...old, ...more.map(({ path }) => path)]),
  ];
  return { changed: join(before?.changed, changed), removed: join(before?.removed, removed) };
}

/** For a replay of the items alone: which steps each of these forks and calls then leaves behind. */
export function findUnseen(reach: Reach, mended: Mended, before: readonly Unseen[]): Unseen[] {
  const unseen = new Map(before.map((one) => [one.step, one]));
  for (const [step, isCaught] of mended) {
    const influence = trace(reach.program, new Map([[step, isCaught]]));
    if (influence.readers.size === 0 && !isCaught) continue;
    const later = laterEffects(reach, influence);
    const isBehind = (path: Path): boolean =>
      later.includes(path) || (influence.readers.has(path) && reach.seen.has(path));
    const readers = reach.program.steps.map(({ path }) => path).filter(isBehind);
    unseen.set(step, { step, items: unseen.get(step)?.items ?? 0, readers });
  }
  return [...unseen.values()];
}
