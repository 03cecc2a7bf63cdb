// A round tells one go through the loops around a step from the others, also after mended items have added rounds before it.
// A `for` is known by its element or, over rows, by its number, and a loop that is made with `next` by how often the branch has jumped back.
import { encode, type Value, type ValueMap } from '@stepwell/expressions';
import { APPROVE_ACTION, CHILD_ACTION, type Path, type Program, type StepOf } from '@stepwell/language';
import type { Context } from '../context.ts';
import { orderOf } from '../program.ts';
import { cyclesAround } from '../replay/cycles.ts';
import { digest } from '../replay/digest.ts';
import { type Branch, currentPath, type Frame, type FrameOf, HIDDEN } from '../state/branch.ts';

type Read = (name: string) => Value | undefined;

const mayPassFailures = new WeakMap<Program, boolean>();

/** A run that can go past no failure never has an onward pass, unless its parent gives it other inputs. */
export function isJournaled({ program, world }: Pick<Context, 'program' | 'world'>): boolean {
  const mayPass =
    mayPassFailures.get(program) ??
    program.steps.some(
      (step) =>
        step.kind === 'try' ||
        (step.kind === 'fork' && step.onError === 'ignore') ||
        (step.kind === 'call' && step.action === CHILD_ACTION),
    );
  mayPassFailures.set(program, mayPass);
  return mayPass || world.isChild === true;
}

/** The names of a list's elements as far as they have been needed. Equal elements are numbered. */
interface Names {
  readonly inOrder: string[];
  readonly places: Map<string, number>;
  readonly counts: Map<string, number>;
}

const namesByList = new WeakMap<Value[], Names>();

const noNames = (): Names => ({ inOrder: [], places: new Map(), counts: new Map() });

function addName(names: Names, element: string): void {
  const before = names.counts.get(element) ?? 0;
  const name = before > 0 ? `${element}~${before}` : element;
  names.counts.set(element, before + 1);
  names.places.set(name, names.inOrder.length);
  names.inOrder.push(name);
}

/** The names of the rounds for elements with these digests. */
export function nameElements(digests: readonly string[]): string[] {
  const names = noNames();
  for (const element of digests) addName(names, element);
  return names.inOrder;
}

function namesOf(list: Value[], count: number, nameOf = (element: Value): string => digest(encode(element))): Names {
  const names = namesByList.get(list) ?? noNames();
  namesByList.set(list, names);
  for (let at = names.inOrder.length; at < Math.min(count, list.length); at += 1)
    addName(names, nameOf(list[at] ?? null));
  return names;
}

/** A round whose element has changed keeps its name. */
function roundsOf(frame: Frame, read: Read, count: number): Names {
  const kept = read(HIDDEN.rounds(frame)) as Value[] | undefined;
  return kept ? namesOf(kept, count, String) : namesOf(read(HIDDEN.items(frame)) as Value[], count);
}

const loopsIn = (frames: readonly Frame[]) => frames.filter((frame) => frame.kind === 'loop');

/** One part for each `for`, outermost first, and then one for each jump that leads back over the step. */
export function roundAt(program: Program, path: Path | undefined, frames: readonly Frame[], read: Read) {
  if (frames.length === 0 && cyclesAround(program, path).length === 0) return undefined;
  const elements = loopsIn(frames).map((frame) =>
    frame.rows ? String(frame.index) : (roundsOf(frame, read, frame.index + 1).inOrder[frame.index] ?? ''),
  );
  const laps = cyclesAround(program, path).map((start) => (read(HIDDEN.laps) as ValueMap | undefined)?.get(start) ?? 0);
  return elements.length + laps.length > 0 ? [...elements, ...laps].join('.') : undefined;
}

export function roundOf(
  context: Context,
  branch: Readonly<Branch>,
  hidden: readonly string[] = [],
): string | undefined {
  if (!isJournaled(context)) return undefined;
  const read: Read = (name) => (hidden.includes(name) ? undefined : context.state.variables.get(branch.id, name));
  return roundAt(context.program, currentPath(branch), branch.frames, read);
}

/** An approval is for the element itself, so it does not pass on with the name of its round. */
export function roundOfCall(context: Context, branch: Readonly<Branch>, { action }: StepOf<'call'>) {
  if (action !== APPROVE_ACTION) return roundOf(context, branch);
  const loops = loopsIn(branch.frames);
  const round = roundOf(context, branch, loops.map(HIDDEN.rounds));
  return round && [round, ...loops.flatMap(({ rows }) => rows?.element ?? [])].join('.');
}

/** Whether the branch has yet to come to this round, whose calls must then be kept for it. */
export function isAhead(context: Context, branch: Readonly<Branch>, round: string | undefined): boolean {
  const { program, state } = context;
  const [parts = [], own = []] = [round?.split('.'), roundOf(context, branch)?.split('.')];
  const [loops, cycles] = [loopsIn(branch.frames), cyclesAround(program, currentPath(branch))];
  const outermostFirst = [...loops.map(({ path }) => path), ...cycles]
    .map((path, at) => ({ path, at }))
    .sort((a, b) => orderOf(program, a.path) - orderOf(program, b.path) || b.at - a.at);
  const { path, at = 0 } = outermostFirst.find((one) => parts[one.at] !== own[one.at]) ?? {};
  if (path === undefined || state.header.pass?.counters.includes(path)) return false;
  const loop = loops[at];
  if (!loop || loop.rows) return loop?.rows?.change !== 'moved' && Number(parts[at]) > Number(own[at]);
  const { places } = roundsOf(loop, (name) => state.variables.get(branch.id, name), Infinity);
  return (places.get(parts[at] ?? '') ?? -1) > loop.index;
}

/** Whether the branch is in an item or a round that had another element, so that no call there is its own by place. */
export function isReplaced({ state }: Pick<Context, 'state'>, branch: Readonly<Branch>): boolean {
  const isRenamed = (frame: FrameOf<'loop'>): boolean => {
    // A corrected file changes elements too, and repeats no effect by that.
    if (!state.header.pass?.affected.includes(frame.path)) return false;
    if (frame.rows) return frame.rows.change !== undefined;
    const name = (state.variables.get(branch.id, HIDDEN.rounds(frame)) as string[] | undefined)?.[frame.index];
    const list = state.variables.get(branch.id, HIDDEN.items(frame)) as Value[];
    const elementOf = (one = ''): string | undefined => one.split(/[~+]/)[0];
    return name !== undefined && elementOf(name) !== elementOf(namesOf(list, frame.index + 1).inOrder[frame.index]);
  };
  return branch.isReplaced ?? loopsIn(branch.frames).some(isRenamed);
}

/** Counts a jump back to `start`. */
export function countLap(context: Context, branch: Branch, start: Path): void {
  if (!isJournaled(context)) return;
  const laps = lapsUpTo(context, branch, start);
  context.state.variables.set(branch.id, HIDDEN.laps, laps.set(start, Number(laps.get(start) ?? 0) + 1));
}

/** Each round of a loop counts the jumps inside it anew. */
export function resetLaps(context: Context, branch: Branch, loop: Path): void {
  const { variables } = context.state;
  if (variables.get(branch.id, HIDDEN.laps)) variables.set(branch.id, HIDDEN.laps, lapsUpTo(context, branch, loop));
}

function lapsUpTo({ program, state }: Context, branch: Branch, path: Path): ValueMap {
  const laps = (state.variables.get(branch.id, HIDDEN.laps) as ValueMap | undefined) ?? [];
  return new Map([...laps].filter(([start]) => orderOf(program, start) <= orderOf(program, path)));
}
