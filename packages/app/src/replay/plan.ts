// One plan describes a replay everywhere: on the command line, over HTTP and in the console.
import type { PlannedRun, PlannedStep, ReplayPlan } from '@stepwell/contract';
import type { Draft, Ended } from '@stepwell/engine';
import { formatCount } from '@stepwell/expressions';
import type { Path, Program, Step } from '@stepwell/language';
import {
  isInHandler,
  lineageOfStep,
  type Mark,
  pastChildrenOf,
  pathOfMark,
  stepsByPath,
  stepsFrom,
} from '@stepwell/machine';
import { PlanId } from './plan-id.ts';

const LISTED = 100;

type Kind = 'dead' | 'cancelled' | 'unstarted';

const counted = (count: number, thing: string): string => `${formatCount(count)} ${thing}${count === 1 ? '' : 's'}`;

/** Collects a plan, one run at a time. */
export class PlanBuilder {
  readonly #id = new PlanId();
  readonly #runs: (PlannedRun & { readonly depth: number })[] = [];
  readonly #leftBehind: string[] = [];
  #obstacle: string | null = null;

  has(id: string): boolean {
    return this.#runs.some((run) => run.id === id);
  }

  leave(sentence: string): void {
    this.#leftBehind.push(sentence);
  }

  /** `deadLeaves` counts all the run's dead items that have a cause of their own. */
  add(run: Ended, parent: string | null, draft: Draft, approvals: readonly Path[], deadLeaves: number): void {
    const { row, program, state } = run;
    const { id, workflow, depth } = row;
    const { prepared, manner, restart } = draft;
    const { steps, starts, heldBack } = this.#stepsOf(run, draft);
    const later = prepared.onward?.later ?? [];
    for (const path of later) this.#id.add([workflow, path, 'later'], id);
    for (const { step, items } of state.header.unseen ?? [])
      if (restart) this.#id.add([workflow, step, 'unseen'], id, items);
    // A pass comes to the step that the run failed at, and goes on if that now succeeds or is passed by.
    const stop = restart && !prepared.resume && state.stoppedAt && pathOfMark(state.stoppedAt);
    if (stop) starts.set(stop, starts.get(stop) ?? state.stoppedAt?.cursor.kind !== 'join');
    if (stop) this.#id.add([workflow, stop, 'reached'], id);
    const isDone = (path: Path): boolean =>
      draft.seen.has(path) &&
      !prepared.target &&
      lineageOfStep(program, path).some((step) => 'plan' in step && step.plan);
    const afterwards = effectsAfter(program, starts).filter(
      (path) => !later.includes(path) && !steps.some(({ step }) => step === path) && !isDone(path),
    );
    this.#runs.push({
      id,
      workflow,
      parent,
      depth,
      steps,
      afterwards,
      later,
      onwardFrom: restart?.from ?? null,
      approvals,
    });

    if (later.length > 0 && manner.mode === undefined) {
      this.#obstacle ??=
        `In run ${id}, the ${later.length === 1 ? 'step' : 'steps'} ${later.join(', ')} went on without the failed items, so the replay needs a choice. ` +
        'With --onward, the mended items are carried on, and each of those steps runs where its arguments now differ or it is new. ' +
        'With --items-only, the items run and those steps stay as they are.';
    }
    const deadLeft = deadLeaves - steps.reduce((sum, step) => sum + (step.fanOut === null ? 0 : step.dead), 0);
    if (deadLeft > 0)
      this.leave(`In run ${id}, ${counted(deadLeft, 'dead item')} will stay dead: not chosen, or given up.`);
    if (heldBack > 0) this.leave(`In run ${id}, ${counted(heldBack, 'cancelled item')} will not go on.`);
    const passed = findPassed(run, draft, starts);
    if (passed.length > 0)
      this.leave(
        `In run ${id}, ${passed.join(', ')} will not run, since the corrected file puts ${passed.length === 1 ? 'it' : 'them'} where the run has been already.`,
      );
    for (const { step, readers } of prepared.unseen ?? [])
      if (readers.length > 0) this.leave(`In run ${id}, ${readers.join(', ')} will not see what is mended at ${step}.`);
    for (const step of prepared.altered ?? [])
      this.leave(`In run ${id}, what a handler in ${step} set for the failure stays until an onward replay.`);
    const caught = pastChildrenOf(state).filter(({ key, isCaught }) => isCaught && !prepared.past.includes(-key));
    if (caught.length > 0)
      this.leave(
        `Run ${id} caught the failure of ${counted(caught.length, 'child run')}. Such a child is replayed only by its own id, or where mended items change its inputs.`,
      );
  }

  /** A run that begins afresh. */
  addFresh({ id, workflow, depth }: Pick<Ended['row'], 'id' | 'workflow' | 'depth'>, program: Program): this {
    const afterwards = effectsAfter(program, new Map(program.first === null ? [] : [[program.first, true]]));
    this.#runs.push({
      id,
      workflow,
      parent: null,
      depth,
      steps: [],
      afterwards,
      later: [],
      onwardFrom: null,
      approvals: [],
    });
    return this;
  }

  #stepsOf({ row, program }: Ended, { prepared, left }: Draft) {
    const { resume, chosen, awaited, past, onward } = prepared;
    const steps = new Map<Path, PlannedStep>();
    // The steps that branches go on from, and whether they may run the steps inside those.
    const starts = new Map<Path, boolean>();
    let heldBack = 0;
    const count = (step: Path, kind: Kind, member: number | null, many = 1): void => {
      const line = steps.get(step) ?? { step, fanOut: fanOutOf(program, step), dead: 0, cancelled: 0, unstarted: 0 };
      steps.set(step, line);
      line[kind] += many;
      this.#id.add([row.workflow, step, kind], `${row.id} ${member}`, many);
    };
    const reopened = new Set(onward ? past : []);
    const addMark = (mark: Mark, path: Path | undefined, isDead: boolean, id: number | null): void => {
      const frame = mark.frames.at(-1);
      const loop = mark.frames.find(({ kind }) => kind === 'loop');
      const hasEnded = mark.cursor.kind === 'leave' && frame === undefined;
      // The branches of a fork that goes on have marks of their own, but the later steps of a graph have none.
      const isEntered = mark.cursor.kind !== 'join' || (frame?.kind === 'fork' && frame.plan !== undefined);
      if (path !== undefined && !hasEnded)
        starts.set(loop?.path ?? path, loop !== undefined || isEntered || starts.get(path) === true);
      if (mark.cursor.kind === 'join' && frame?.kind === 'fork') reopened.add(frame.id);
      else if (path !== undefined) count(path, isDead ? 'dead' : 'cancelled', id);
    };
    if (resume) addMark(resume, pathOfMark(resume), resume.failure !== undefined, null);
    for (const { fork, path, isDead, parked } of [...chosen, ...awaited]) {
      if (!isDead && prepared.heldBack.has(fork)) heldBack += 1;
      else addMark(parked.mark, pathOfMark(parked.mark) ?? path, isDead, parked.entry.id);
    }
    const forks = new Set([...reopened, ...past]);
    for (const { fork, path, is_item, unstarted } of left) {
      const step = stepsByPath(program).get(path);
      if (!is_item || unstarted === 0 || step?.kind !== 'fork' || !forks.has(fork)) continue;
      if (!reopened.has(fork) || prepared.heldBack.has(fork)) heldBack += unstarted;
      else {
        count(step.bodies[0] ?? path, 'unstarted', fork, unstarted);
        starts.set(step.bodies[0] ?? path, true);
      }
    }
    return { steps: program.steps.flatMap(({ path }) => steps.get(path) ?? []), starts, heldBack };
  }

  build(): ReplayPlan {
    const runs = this.#runs.toSorted((a, b) => a.depth - b.depth).map(({ depth: _, ...run }) => run);
    const ofItems = runs.flatMap(({ steps }) => steps.filter(({ fanOut }) => fanOut !== null));
    const total = (kind: Kind): number => ofItems.reduce((sum, step) => sum + step[kind], 0);
    const more = this.#leftBehind.length - LISTED;
    return {
      id: this.#id.toString(),
      runs: runs.slice(0, LISTED),
      moreRuns: Math.max(runs.length - LISTED, 0),
      items: { dead: total('dead'), cancelled: total('cancelled'), unstarted: total('unstarted') },
      leftBehind: [
        ...this.#leftBehind.slice(0, LISTED),
        ...(more > 0 ? [`There are ${formatCount(more)} more of these.`] : []),
      ],
      obstacle: this.#obstacle,
    };
  }
}

function fanOutOf(program: Program, path: Path): Path | null {
  return lineageOfStep(program, path).find((step) => step.kind === 'fork' && step.over)?.path ?? null;
}

/** The steps that a corrected file adds, or that were still to come, and that no branch has ahead of it now. */
function findPassed(
  { program, original }: Ended,
  { seen, restart }: Draft,
  starts: ReadonlyMap<Path, boolean>,
): Path[] {
  if (program === original) return [];
  const pathsOf = (steps: readonly Step[]): Set<Path> => new Set(steps.map(({ path }) => path));
  const ahead = pathsOf([...stepsAfter(program, starts), ...(restart ? stepsFrom(program, restart.from) : [])]);
  const due = pathsOf(stepsAfter(original, starts));
  const isPassed = (step: Step): boolean =>
    step.does !== '' &&
    !ahead.has(step.path) &&
    !isInHandler(program, step) &&
    (!stepsByPath(original).has(step.path) || (due.has(step.path) && !seen.has(step.path)));
  return program.steps.flatMap((step) =>
    isPassed(step) && !lineageOfStep(program, step.parent).some(isPassed) ? step.path : [],
  );
}

/** The calls among `stepsAfter`. That of a batch stands inside its items' step, which names it. */
function effectsAfter(program: Program, starts: ReadonlyMap<Path, boolean>): Path[] {
  return stepsAfter(program, starts).flatMap(({ kind, path, parent }) =>
    kind === 'call' && stepsByPath(program).get(parent ?? '')?.kind !== 'call' ? path : [],
  );
}

/** The steps that branches may come to from these on, each as far as its own branch goes. */
function stepsAfter(program: Program, starts: ReadonlyMap<Path, boolean>): Step[] {
  const found = new Set<Path>();
  for (const [start, isEntered] of starts) {
    const [first, ...outer] = lineageOfStep(program, start);
    if (!first) continue;
    const fork = outer.find(({ kind }) => kind === 'fork');
    for (const step of program.steps.slice(program.steps.indexOf(first))) {
      const around = lineageOfStep(program, step.path);
      const isAhead = (isEntered || !around.includes(first)) && (!fork || around.includes(fork));
      if (isAhead && !isInHandler(program, step)) found.add(step.path);
    }
  }
  return program.steps.filter(({ path }) => found.has(path));
}
