import { childOutcome, doChore, failureOf, idempotencyKey, runFacts } from '@stepwell/actions';
import type { Path, Program, Step } from '@stepwell/language';
import {
  type Chore,
  type Command,
  type Ending,
  type Event,
  locksAround,
  type Outcome,
  State,
  stepsByPath,
  type TaskId,
  transition,
} from '@stepwell/machine';
import type { Spot } from '../selector.ts';
import { Attempt, type CallCommand } from './attempt.ts';
import { lockId } from './gates.ts';
import { Items } from './items.ts';
import type { Simulation } from './simulation.ts';
import { resulting, Task } from './task.ts';

/** Steps without an effect yield this often, so that an endless loop of them is noticed. */
const MOVES_PER_TURN = 10_000;
const CANCELLED: Outcome = { kind: 'cancelled' };

/** One run in a simulation: it gives events to the machine, and plans an answer to each command. */
export class Run {
  readonly items = new Items();
  /** What real actions have reported, by the task whose key they have. */
  readonly progress = new Map<TaskId, string>();
  readonly tasks = new Map<TaskId, Task>();
  readonly depth: number;
  ending: Ending | undefined;
  readonly #state = new State();
  /** What a retry repeats. */
  readonly #calls = new WeakMap<Task, { command: CallCommand; attempt: number }>();
  #settled: Task | undefined;
  #isCancelled = false;

  constructor(
    readonly simulation: Simulation,
    readonly program: Program,
    readonly id: string,
    private readonly parent?: Task,
  ) {
    this.depth = parent ? parent.run.depth + 1 : 0;
  }

  get isWaiting(): boolean {
    return this.#state.isWaiting;
  }

  /** These locks of its own, and those that the runs above it hold until it ends. */
  withOuterLocks(own: readonly TaskId[]): string[] {
    const ids = own.map((task) => lockId(this.id, task));
    if (!this.parent) return ids;
    const { run, id } = this.parent;
    const theirs = locksAround(run.#state, run.#state.ownerOf(id)).map(({ task }) => task);
    return [...ids, ...run.withOuterLocks(theirs)];
  }

  cancel(): void {
    this.#isCancelled = true;
    this.feed({ kind: 'cancel' });
  }

  settle(task: Task, outcome: Outcome): void {
    this.#drop(task.id);
    this.#settled = task;
    this.feed({ kind: 'outcome', task: task.id, outcome });
  }

  /** In the place of a real run's key, which can go into a header whatever its id is. */
  get key(): string {
    return encodeURI(this.id.toWellFormed());
  }

  feed(event: Event): void {
    if (this.ending) return;
    const { simulation, program, id, isWaiting: wasWaiting } = this;
    let moves = 0;
    const { batchedAttempts, commands, visits, endings, failures, notes } = transition(program, this.#state, event, {
      ...simulation.environment(),
      run: () => runFacts({ id, workflow: program.name }, this.parent ? {} : simulation.test, simulation.publicUrl),
      idempotencyKey: (task) => idempotencyKey(this.key, task),
      isChild: this.parent !== undefined,
      readRow: (rows, offset) => simulation.windows.read(rows, offset),
      shouldYield: () => ++moves > MOVES_PER_TURN,
    });
    for (const { path } of batchedAttempts) simulation.visit(program, path, 1);
    for (const [path, count] of visits) simulation.visit(program, path, count);
    for (const { path, status } of endings) if (status !== 'skipped') simulation.visit(program, path, 0);
    for (const { failure } of failures) simulation.visit(program, failure.path, 0);
    for (const { path, item, message } of notes) simulation.logs.push({ spot: this.#spot(path, item), text: message });
    for (const command of commands) this.#obey(command);
    if (this.isWaiting !== wasWaiting) this.parent?.setWaiting(this.isWaiting);
  }

  #spot(path: Path, item: string | null): Spot {
    const step = (stepsByPath(this.program).get(path) ?? this.program.steps[0]) as Step;
    return { program: this.program, isRoot: !this.parent, step, item };
  }

  #drop(id: TaskId): void {
    const task = this.tasks.get(id);
    if (task) task.isOver = true;
    this.tasks.delete(id);
  }

  #open(id: TaskId, spot?: Spot): Task {
    this.#drop(id);
    const task = new Task(this, id, spot);
    this.tasks.set(id, task);
    return task;
  }

  #obey(command: Command): void {
    const { gates, agenda } = this.simulation;
    switch (command.kind) {
      case 'call':
        this.#attempt(command, 1, agenda.now);
        break;
      case 'retry': {
        const last = this.#settled && this.#calls.get(this.#settled);
        if (!last) throw new Error('only a call is retried');
        this.#attempt(last.command, last.attempt + 1, command.dueAt);
        break;
      }
      case 'throttle': {
        const task = this.#open(command.task);
        gates.admit(task, command.throttle, () => task.end(resulting(null)));
        break;
      }
      case 'lock':
        gates.lock(this.#open(command.task, this.#spot(command.path, command.item)), command);
        break;
      case 'unlock':
        gates.unlock(this.id, command.task);
        break;
      case 'yield':
      case 'chore':
        this.#doChore(this.#open(command.task), command.chore);
        break;
      case 'setTimer':
        this.#open(command.task).end(resulting(null), command.dueAt - agenda.now);
        break;
      case 'clearTimer':
        this.#drop(command.task);
        break;
      case 'cancel': {
        const child = this.tasks.get(command.task)?.child;
        if (child && !child.ending) agenda.plan(agenda.now, () => child.cancel());
        else this.#open(command.task).end(CANCELLED);
        break;
      }
      case 'listItems':
        this.items.list(command, this.#spot(command.path, null));
        break;
      case 'moveItems':
        this.items.move(command);
        break;
      case 'item':
        this.items.change(command);
        break;
      case 'finish':
        this.#finish(command.ending);
        break;
      default:
        // A test has no replay, for which the rest are.
        command.kind satisfies 'keepVariables' | 'note' | 'pause' | 'repark' | `${string}Attempt${string}`;
    }
  }

  #attempt(command: CallCommand, attempt: number, dueAt: number): void {
    const { path, item, entry, throttle } = command;
    const spot = this.#spot(path, item);
    const task = this.#open(command.task, spot);
    this.#calls.set(task, { command, attempt });
    this.simulation.visit(this.program, path, 1);
    task.at(dueAt, () => {
      if (attempt > 1 && entry !== null) this.items.change({ id: entry, state: 'running' });
      this.simulation.gates.admit(task, throttle, () => new Attempt(task, spot, command, attempt).make());
    });
  }

  #doChore(task: Task, chore: Chore | undefined): void {
    const { program, items } = this;
    const { agenda, files, windows, limits } = this.simulation;
    const readResults = async (ids: readonly number[]) => ids.map((id) => items.resultOf(id));
    const context = { program, files, windows, limits, signal: new AbortController().signal, readResults };
    if (!chore) task.end(resulting(null));
    else
      task.at(agenda.now, async () =>
        task.end(
          await doChore(chore, context).then(resulting, (error) => ({ kind: 'failure', failure: failureOf(error) })),
        ),
      );
  }

  #finish(ending: Ending): void {
    this.ending = ending;
    for (const id of this.tasks.keys()) this.#drop(id);
    const isAsked = this.#isCancelled && ending.status === 'cancelled';
    this.parent?.end(
      isAsked ? CANCELLED : childOutcome(ending, { id: this.id, workflow: this.program.name }, this.simulation.limits),
    );
  }
}
