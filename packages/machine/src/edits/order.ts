// A file that puts a step on the other side of a branch would have it run twice, or never.
import { APPROVE_ACTION, type Path, type Program, type Step } from '@stepwell/language';
import { Refusal } from '../replay/checks.ts';
import { mayUndo } from '../replay/mark.ts';
import { type Files, isSame, requestOf, stepIn } from './compare.ts';
import type { Sides } from './position.ts';

/** A line through one file's steps, which no step may cross. */
interface Cut {
  readonly behind: readonly Step[];
  readonly ahead: readonly Step[];
}

/** How to say where a step has gone, for each direction. */
interface Wording {
  readonly ahead: string;
  readonly behind: string;
}

const actionOf = (step: Step): string => (step.kind === 'call' ? step.action : '');
const matters = (step: Step): boolean => mayUndo(step) || actionOf(step) === APPROVE_ACTION;

/** A step that calls another action is another step. */
function lacking(steps: readonly Step[], others: readonly Step[]): Step[] {
  const actions = new Map(others.map((step) => [step.path, actionOf(step)]));
  return steps.filter((step) => actions.get(step.path) !== actionOf(step));
}

const requests = new WeakMap<Program, ReadonlyMap<Step, string>>();

/** What each call that matters asks for. Every position needs these, so they are worked out once for a Program. */
function requestsIn(program: Program): ReadonlyMap<Step, string> {
  const entryOf = (step: Step): [Step, string][] => {
    if (step.kind !== 'call' || !matters(step)) return [];
    const shared = step.batch && requestOf(stepIn(program, step.batch.call, 'call'));
    return [[step, JSON.stringify([requestOf(step), shared])]];
  };
  const known = requests.get(program) ?? new Map(program.steps.flatMap(entryOf));
  requests.set(program, known);
  return known;
}

/** For each request, how many more of these steps make it than did before. */
function gainsOf({ original, program }: Files, before: readonly Step[], after: readonly Step[]): Map<string, number> {
  const gains = new Map<string, number>();
  const count = (known: ReadonlyMap<Step, string>, steps: readonly Step[], by: number): void => {
    for (const step of steps) {
      const request = known.get(step);
      if (request !== undefined) gains.set(request, (gains.get(request) ?? 0) + by);
    }
  };
  count(requestsIn(original), before, -1);
  count(requestsIn(program), after, 1);
  return gains;
}

/** A step that has left one side, and the one on the other side that it may have become. `given` have left with their requests. */
function findCrossing(left: readonly Step[], come: readonly Step[], given: readonly Step[]): [Path, Path] | undefined {
  for (const old of left.filter(({ does }) => does !== '')) {
    const isGiven = given.includes(old);
    const mayBe = (step: Step): boolean => old.name === step.name || (isGiven && actionOf(old) === actionOf(step));
    const step = come.find(({ path }) => path === old.path) ?? come.find(mayBe);
    if (step) return [old.path, step.path];
  }
  return undefined;
}

/** One of `given` whose request the other side makes more often than it did, and the step that has gained it. */
function findTaken(
  files: Files,
  given: readonly Step[],
  before: readonly Step[],
  after: readonly Step[],
): [Path, Path] | undefined {
  if (given.length === 0) return undefined;
  const [had, has] = [requestsIn(files.original), requestsIn(files.program)];
  const gains = gainsOf(files, before, after);
  const giver = given.find((step) => (gains.get(had.get(step) ?? '') ?? 0) > 0);
  if (!giver) return undefined;
  const request = had.get(giver);
  const makers = before.filter((step) => had.get(step) === request).map(({ path }) => path);
  const taker = after.find((step) => has.get(step) === request && !makers.includes(step.path));
  return taker && [giver.path, taker.path];
}

function checkCut(old: Cut, now: Cut, where: Wording, files: Files): void {
  const done = old.behind.filter(({ path }) => files.seen.has(path));
  const directions = [
    { side: 'ahead', other: 'behind', steps: done, state: 'has done', fate: 'run again' },
    { side: 'behind', other: 'ahead', steps: old.ahead, state: 'has yet to do', fate: 'never run' },
  ] as const;
  for (const { side, other, steps, state, fate } of directions) {
    // A request that its side still makes as often has gone nowhere, whatever its step is called now.
    const [had, gains] = [requestsIn(files.original), gainsOf(files, old[other], now[other])];
    const given = steps.filter((step) => (gains.get(had.get(step) ?? '') ?? 0) < 0);
    const left = lacking(steps, now[other]);
    const [before, path] = (left.length > 0 && findCrossing(left, lacking(now[side], old[side]), given)) || [];
    if (path !== undefined)
      throw new Refusal(
        before === path
          ? `The run ${state} the step "${path}", which this file moves ${where[side]}, so it would ${fate}.`
          : `This file lacks the step "${before}", which the run ${state}, and has a new one ${where[side]}, "${path}". If that is the same step, it would ${fate}.`,
      );
    const [giver, taker] = findTaken(files, given, old[side], now[side]) ?? [];
    if (taker !== undefined)
      throw new Refusal(
        `The run ${state} the call of "${giver}", which this file gives to "${taker}", ${where[side]}, so it would ${fate}.`,
      );
  }
}

/** The interiors that have passed, each with the one that it was compared to. All positions inside share them. */
const passed = new WeakMap<object, object>();

/** Some rounds or branches may have done a step inside while others have yet to, so it counts as being on both sides. */
function checkInteriors(old: Sides, now: Sides, files: Files): void {
  for (const [path, before] of old.interiors) {
    const after = now.interiors.get(path);
    if (!after || passed.get(before) === after) continue;
    const into = `inside "${path}", which the run has begun`;
    const leaving = ({ inside, ahead }: typeof before): Cut => ({ behind: inside, ahead });
    const entering = ({ inside, behind }: typeof before): Cut => ({ behind, ahead: inside });
    checkCut(leaving(before), leaving(after), { ahead: `after "${path}"`, behind: into }, files);
    checkCut(entering(before), entering(after), { ahead: into, behind: `before "${path}"` }, files);
    passed.set(before, after);
  }
}

/** With `next`, the order in which steps run is not the one in which they are written. */
function checkJumps(at: Path, old: Sides, now: Sides, files: Files): void {
  const jumpsOf = ({ reachable }: Sides, { steps }: Program): string[] =>
    steps.flatMap(({ path, next }) => (next?.kind === 'step' && reachable.has(path) ? `${path} ${next.path}` : []));
  // On a cycle every step is ahead, so nothing tells which of them this lap has done.
  const isOnCycle = old.around.some(({ path }) => old.reachable.has(path));
  if (isOnCycle && !isSame(jumpsOf(old, files.original).toSorted(), jumpsOf(now, files.program).toSorted()))
    throw new Refusal(`A jump leads back to "${at}", where the run is, and this file changes the jumps after it.`);

  const begun = [...old.interiors.keys()];
  const cutOf = ({ reachable }: Sides, { steps }: Program): Cut => {
    const counted = steps.filter((step) => step.path !== at && (matters(step) || begun.includes(step.path)));
    return {
      behind: counted.filter(({ path }) => !reachable.has(path)),
      ahead: counted.filter(({ path }) => reachable.has(path)),
    };
  };
  const where = { ahead: `onto the way from "${at}"`, behind: `off the way from "${at}"` };
  const seen = new Set([...files.seen, ...begun]);
  checkCut(cutOf(old, files.original), cutOf(now, files.program), where, { ...files, seen });
}

/** Gives the new steps that the branch has behind it. */
export function checkOrder(at: Path, old: Sides, now: Sides, files: Files): Step[] {
  // The call at which the branch stands has yet to end.
  const cutOf = ({ around, behind, ahead }: Sides): Cut => ({ behind, ahead: [...around.filter(matters), ...ahead] });
  checkCut(cutOf(old), cutOf(now), { ahead: `after "${at}"`, behind: `before "${at}"` }, files);
  checkInteriors(old, now, files);
  checkJumps(at, old, now, files);
  const known = new Set(old.behind.map(({ path }) => path));
  return now.behind.filter(({ path }) => !known.has(path));
}
