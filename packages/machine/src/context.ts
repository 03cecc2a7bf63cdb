import { encode } from '@stepwell/expressions';
import type { Path, Program, Step, StepOf } from '@stepwell/language';
import { type Failure, failureAt, type StepFailure } from './failure.ts';
import type { MoveDraws } from './journal/draws.ts';
import type { Journal } from './journal/journal.ts';
import type { Note } from './journal/records.ts';
import { countLap } from './journal/rounds.ts';
import { orderOf, stepsByPath } from './program.ts';
import type { Chore, Command, TaskId, Transition, World } from './protocol.ts';
import { clearMark, dropVariables, markStep } from './replay/mark.ts';
import { type Branch, type Completion, type Frame, HIDDEN, type Lock, ROOT } from './state/branch.ts';
import type { State } from './state/state.ts';

/** What a `finally` with no `timeout` of its own may take once something is waiting to end it. */
export const CLEAN_UP_MS = 10 * 60_000;

/** One transition in progress, with the moves that all kinds of step share. */
export class Context {
  readonly result: Transition = {
    batchedAttempts: [],
    commands: [],
    visits: new Map(),
    endings: [],
    notes: [],
    failures: [],
  };
  /** This transition has given the checkpoint enough to write. */
  mustYield = false;
  /** The rows that the branch whose turn it is cannot go on without. */
  wanted: Chore | undefined;
  moveDraws: MoveDraws | undefined;
  readonly #steps: ReadonlyMap<Path, Step>;

  constructor(
    readonly program: Program,
    readonly state: State,
    readonly world: World,
  ) {
    this.#steps = stepsByPath(program);
  }

  step<Kind extends Step['kind']>(path: Path, kind?: Kind): StepOf<Kind> {
    const step = this.#steps.get(path);
    if (!step || (kind && step.kind !== kind))
      throw new Error(`the program has no ${kind ?? 'such'} step at "${path}"`);
    return step as StepOf<Kind>;
  }

  /** That of the pass under way, if the driver has it at hand. */
  get journal(): Journal | undefined {
    const { journal } = this.world;
    return journal && journal.version === this.state.header.pass?.version ? journal : undefined;
  }

  note(note: Note, isApplied = true): void {
    this.command({ kind: 'note', note, isApplied });
  }

  command(command: Command): void {
    this.result.commands.push(command);
  }

  /** Hands the driver the run's own variables that have changed since it last did. */
  keepVariables(path: Path): void {
    const { header, variables } = this.state;
    const changed = new Map(header.changed.splice(0).map((name) => [name, variables.get(ROOT, name) ?? null]));
    this.command({ kind: 'keepVariables', path, variablesJson: encode(changed) });
  }

  setTimer(branch: Branch, afterMs: number, isTimeout?: true): TaskId {
    const task = this.state.newTask(branch);
    this.command({ kind: 'setTimer', task, dueAt: this.world.now + afterMs, isTimeout });
    return task;
  }

  /** How long a step with a `timeout` may take, or a `finally` that holds back an interruption. */
  limitOf({ kind, path }: Frame): number {
    return kind === 'try' ? CLEAN_UP_MS : (this.step(path).guard?.timeoutMs ?? 0);
  }

  startTimeout(branch: Branch, frame: Frame): void {
    frame.timer = this.setTimer(branch, this.limitOf(frame), true);
  }

  clearTimer(task: TaskId | undefined): void {
    if (task === undefined) return;
    this.state.forgetTask(task);
    this.command({ kind: 'clearTimer', task });
  }

  unlock(branch: Branch, isChosen: (lock: Lock) => boolean): void {
    if (!branch.locks) return;
    for (const { task } of branch.locks.filter(isChosen)) this.command({ kind: 'unlock', task });
    const kept = branch.locks.filter((lock) => !isChosen(lock));
    branch.locks = kept.length > 0 ? kept : undefined;
  }

  /** Goes to a step; without one, the list of steps has ended. */
  enter(branch: Branch, path: Path | null): void {
    branch.cursor = path === null ? { kind: 'leave', completion: { kind: 'normal' } } : { kind: 'enter', path };
  }

  leave(branch: Branch, completion: Completion): void {
    branch.cursor = { kind: 'leave', completion };
  }

  fail(branch: Branch, step: Step, cause: Failure): void {
    const failure = failureAt(step, cause);
    this.noteFailure(branch, failure);
    this.raise(branch, failure);
  }

  noteFailure({ item, entry }: Branch, failure: StepFailure): void {
    this.result.failures.push({ failure, item: item ?? null, entry: entry?.id ?? null });
  }

  raise(branch: Branch, failure: StepFailure): void {
    const mark = markStep(branch, failure.path);
    mark.failure ??= failure;
    mark.depth = Math.min(mark.depth, branch.frames.length);
    this.leave(branch, { kind: 'failure', failure });
  }

  /** Goes on after a step that ended normally. */
  finish(branch: Branch, step: Step): void {
    if (step.guard) this.pop(branch);
    const { next } = step;
    if (!next) this.enter(branch, step.following);
    else if (next.kind === 'step') {
      if (orderOf(this.program, next.path) <= orderOf(this.program, step.path)) countLap(this, branch, next.path);
      this.leave(branch, { kind: 'jump', path: next.path });
    } else if (next.kind !== 'end') this.leave(branch, { kind: next.kind });
    else {
      this.state.variables.unset(branch.id, HIDDEN.output);
      this.leave(branch, { kind: 'return' });
    }
  }

  /** Removes the innermost frame, with its timer and the variables that it kept. */
  pop(branch: Branch): void {
    const frame = branch.frames.pop() as Frame;
    this.clearTimer(frame.timer);
    if (frame.kind === 'guard') this.unlock(branch, ({ path }) => path === frame.path);
    dropVariables(this, branch, frame);
  }

  /** Leaves the innermost frame's step: onwards if it ended normally, and otherwise further out. */
  exit(branch: Branch, completion: Completion): void {
    const step = this.step((branch.frames.at(-1) as Frame).path);
    this.pop(branch);
    const { mark, frames } = branch;
    if (mark && frames.length < mark.depth) {
      if (completion.kind === 'failure' || completion.kind === 'interrupted') mark.depth = frames.length;
      else clearMark(this, branch, 'caught');
    }
    if (completion.kind === 'normal') this.finish(branch, step);
    else this.leave(branch, completion);
  }
}
