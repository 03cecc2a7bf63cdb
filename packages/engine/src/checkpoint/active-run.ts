import { idempotencyKey, runFacts, withoutOwnSeals } from '@stepwell/actions';
import { decode, encode, type ValueMap, withoutTags } from '@stepwell/expressions';
import type { Program } from '@stepwell/language';
import {
  type Command,
  type Ending,
  type Event,
  errorJson,
  locksAround,
  type Outcome,
  progressOf,
  type State,
  type TaskId,
  type Transition,
  transition,
  unseenOf,
  type World,
} from '@stepwell/machine';
import type { AttemptStatus, OpenRun, OpenTask, RunAnswer, TaskRow } from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';
import { taskPriority } from '../delivery/jobs.ts';
import { queueOf } from '../delivery/routes.ts';
import { newTask } from '../new-task.ts';
import { random } from '../random.ts';
import { journalOf } from '../replay/journals.ts';
import { History, isAttempt, STATUSES } from './history.ts';
import { Abridger, noteChanges } from './large-results.ts';
import type { Versioned } from './state-cache.ts';
import { PATIENCE_MS, TooSlow } from './too-slow.ts';
import type { Work } from './work.ts';

/** Steps without an effect may take this long in one checkpoint before they yield; each event gets a little, regardless. */
const CHECKPOINT_SLICE_MS = 50;
const EVENT_SLICE_MS = 2;
/** Beyond this many branches, a run's further tasks rank below other runs', so that it starves none of them. */
const BULK_BRANCHES = 256;
const MIN_SNAPSHOT_GAP_BYTES = 64 * 1024;
const MAX_EXTRA_GAP_BYTES = 16 * 1024 * 1024;

/** The changes that may follow a snapshot before the next: four times its size, or less where reading them back would be slow. */
function snapshotGap(snapshotBytes: number): number {
  return Math.max(MIN_SNAPSHOT_GAP_BYTES, snapshotBytes + Math.min(3 * snapshotBytes, MAX_EXTRA_GAP_BYTES));
}

/** The revision of a run that this checkpoint is the first to store. */
export const UNSTORED = '';

/** An unfinished run inside a checkpoint: it gives events to the machine and turns its commands into rows. */
export class ActiveRun {
  /** By timer, the children under it that have ended here, and whose pauses it has yet to count. */
  readonly endedUnder = new Map<TaskId, string[]>();
  readonly history: History;
  ending: Ending | undefined;
  readonly #options: RunOptions;
  #hasMoved = false;
  /** Calls that ended in this checkpoint and were not bulk; their successors keep their rank. */
  #freedRanks = 0;

  constructor(
    readonly row: OpenRun,
    readonly program: Program,
    readonly state: State,
    private readonly work: Work,
    private readonly streak = 0,
  ) {
    this.#options = JSON.parse(row.options);
    this.history = new History(row, this.#options, program, work.writes, work.now);
  }

  cancel(): void {
    this.row.is_cancelling = true;
    this.feed({ kind: 'cancel' });
  }

  /** Ends a task's attempt. The task is removed, unless the machine asks for another attempt. */
  settle(task: OpenTask, outcome: Outcome): void {
    const { tasks } = this.work;
    tasks.remove(task);
    if (task.kind === 'call' && task.priority === taskPriority(this.program.priority, false)) this.#freedRanks += 1;
    if (task.kind === 'start' && outcome.kind === 'result') {
      this.row.status = 'running';
      this.row.started_at = this.work.now;
      const { origin, asks, mayChange } = this.#options;
      const variables = (outcome.value ?? undefined) as ValueMap | undefined;
      this.feed({
        kind: 'start',
        inputs: decode(this.row.inputs ?? '{}') as ValueMap,
        variables,
        from: origin?.step,
        asks,
        mayChange,
      });
      return;
    }
    if (task.kind === 'rows' && outcome.kind === 'result')
      this.work.writes.arrivals.push({ run: task.run, json: encode(outcome.value) });
    const attempt = this.history.addAttempt(task, STATUSES[outcome.kind], outcome.kind === 'cancelled' ? {} : outcome);
    const before = this.work.committed && { ...task };
    const { facts, isSplit } = this.feed({
      kind: 'outcome',
      task: task.id,
      outcome,
      place: task.place === null ? undefined : JSON.parse(task.place),
    });
    if (facts) attempt.facts = JSON.stringify(facts);
    if (isSplit || tasks.get(task)) attempt.status = 'retried';
    if (before) this.noteAttempt(before, attempt.status, outcome.kind === 'failure' ? outcome.failure.code : undefined);
  }

  /** A child's code is left out: its workflow may have computed it from an input. */
  noteAttempt(task: OpenTask, status: AttemptStatus, code?: string): void {
    if (!isAttempt(task)) return;
    this.work.committed?.attempts.push({ run: this.row, task, status, code: task.kind === 'child' ? undefined : code });
  }

  /**
   * Adds the run's row and its state's changes to the checkpoint. `hasOnlyStepped` says that it has been given nothing but
   * outcomes, so that its row needs only a few columns unless its status has changed.
   */
  flush(hasOnlyStepped: boolean): void {
    const { row, ending, work } = this;
    const { status } = row;
    const abridger = new Abridger(this.state, this.history.largeResults);
    for (const kept of this.history.keptVariables) {
      const { json, excerpts } = abridger.abridge(kept.variables);
      work.writes.keptVariables.push({ ...kept, variables: json, excerpts });
    }
    const given = ending?.status === 'completed' ? ending.outputJson : null;
    // A parent may yet send a child's output to the origin of its seals.
    const output = given !== null && row.parent === null ? withoutOwnSeals(given, row.key) : given;
    // A run that completed has no more use for its state, unless a replay may yet change it.
    if (output !== null && !this.state.hasPastFailures && !this.state.header.isKept)
      work.writes.outdated.push({ run: row.key });
    else if (this.#hasMoved) this.#storeState(abridger);
    if (row.started_at) row.status = this.state.isWaiting ? 'waiting' : 'running';
    if (ending?.status === 'failed') row.error = withoutTags(errorJson(this.program, ending.failure));
    if (ending) {
      row.status = ending.status;
      row.finished_at = work.now;
      work.writes.endedRuns.push({ run: row.key });
      work.committed?.runs.push({ run: row, ending });
    }
    const unseen = ending ? unseenOf(this.state) : [];
    row.unseen = unseen.length > 0 ? JSON.stringify(unseen) : null;
    row.progress = ending ? null : JSON.stringify(progressOf(this.program, this.state));
    if (row.revision === UNSTORED) work.writes.startedRuns.push(Object.assign(row, { output }));
    else if (hasOnlyStepped && row.status === status) work.writes.steppedRuns.push(row);
    else work.writes.runs.push(Object.assign(row, { output }));
  }

  /** The ended run as a read would give it, where that is known. Call it after `flush`. */
  asAnswer(): RunAnswer | undefined {
    if (!this.row.isWhole) return undefined;
    // Only other statements change these, and any of them would have ended this process's hold on the row.
    const untouched = { is_late: false, has_logs: true, taken_over_by: null, parent_id: null, root_id: null };
    return Object.assign(this.row as OpenRun & Pick<RunAnswer, 'output'>, untouched);
  }

  /** What the cache keeps. */
  asCommitted(revision: string): Versioned {
    const { row, state, program, streak } = this;
    if (row.parent !== null || row.version === 0) return { state, version: row.version };
    row.revision = revision;
    if (!row.isWhole) row.inputs = null;
    return { state, version: row.version, root: { row, program, streak: streak + 1 } };
  }

  /** The locks, of this run and of those above it, that cannot be given up before this task has ended. */
  locksWaitingFor(task: TaskId): string[] {
    return this.#holding(locksAround(this.state, this.state.ownerOf(task)).map((lock) => lock.task));
  }

  #holding(own: readonly TaskId[]): string[] {
    const { holding = [] } = this.#options;
    return [...holding, ...own.map((task) => `${this.row.key}.${task}`)];
  }

  #storeState(abridger: Abridger): void {
    const { row, state } = this;
    const { writes } = this.work;
    const isSnapshot = row.version === 0 || row.changes_bytes > snapshotGap(row.snapshot_bytes);
    const changes = isSnapshot ? state.takeSnapshot() : state.takeChanges();
    if (isSnapshot) {
      if (row.version > 0) writes.outdated.push({ run: row.key });
      row.snapshot_bytes = changes.length;
    }
    row.changes_bytes = isSnapshot ? 0 : row.changes_bytes + changes.length;
    row.version += 1;
    const { json, excerpts } = abridger.abridge(changes);
    writes.changes.push({ run: row.key, version: row.version, is_snapshot: isSnapshot, changes: json, excerpts });
    noteChanges(state, { is_snapshot: isSnapshot, changes, excerpts });
  }

  feed(event: Event): Transition {
    const { row, work } = this;
    const fedAt = performance.now();
    const yieldAt = Math.max(work.resumedAt + CHECKPOINT_SLICE_MS, fedAt + EVENT_SLICE_MS);
    const world: World = {
      limits: work.limits,
      now: work.now.getTime(),
      random,
      run: () => runFacts(row, this.#options, work.services.publicUrl),
      idempotencyKey: (task) => idempotencyKey(row.key, task),
      isChild: row.parent !== null,
      journal: journalOf(this.state),
      readRow: (rows, offset) => work.services.windows.read(rows, offset),
      pace(isLong) {
        if (!work.hasTime && (isLong || performance.now() - fedAt > PATIENCE_MS)) throw new TooSlow();
      },
      shouldYield: () => performance.now() > yieldAt,
    };
    const [wasWaiting, wasPaused] = [this.state.isWaiting, this.state.header.pausedBy !== undefined];
    const result = transition(this.program, this.state, event, world);
    this.#hasMoved = true;
    this.history.addSteps(result);
    for (const command of result.commands) this.#obey(command);
    if (row.parent === null || row.parent_task === null) return result;
    const [isWaiting, isPaused] = [this.state.isWaiting, this.state.header.pausedBy !== undefined];
    const call = { run: row.parent, id: row.parent_task };
    if (isPaused !== wasPaused) work.followUps.push({ kind: 'childPaused', ...call, isPaused });
    if (isWaiting !== wasWaiting) work.followUps.push({ kind: 'childWaits', ...call, isWaiting });
    return result;
  }

  #obey(command: Command): void {
    const { items } = this.work;
    const run = this.row.key;
    if ('task' in command) this.#obeyForTask(command);
    else if (command.kind === 'item') items.change(run, this.program, command);
    else if (command.kind === 'listItems') items.list(run, command);
    else if (command.kind === 'moveItems') items.move({ ...command, run });
    else if (command.kind === 'keepVariables') this.history.addVariables(command.path, command.variablesJson);
    else if (command.kind === 'note') this.history.addNote(command.note, command.isApplied);
    else if (command.kind === 'finish') this.#finish(command.ending);
    else this.work.journal.add(run, command);
  }

  #obeyForTask(command: Extract<Command, { task: TaskId }>): void {
    const { tasks, followUps, locks, now } = this.work;
    const key = { run: this.row.key, id: command.task };
    const msUntil = (time: number): number => Math.ceil(time - now.getTime());
    const add = (kind: TaskRow['kind'], state: TaskRow['state'], due_at: Date | null): TaskRow => {
      const priority = taskPriority(this.program.priority, false);
      const task = newTask({
        run: key.run,
        id: key.id,
        root: this.row.root,
        workflow: this.row.workflow,
        kind,
        state,
        priority,
        due_at,
      });
      tasks.add(task);
      return task;
    };
    switch (command.kind) {
      case 'call': {
        const isBulk = this.#freedRanks === 0 && this.state.branchCount > BULK_BRANCHES;
        this.#freedRanks = Math.max(this.#freedRanks - 1, 0);
        Object.assign(add('call', 'ready', now), {
          created_at: now,
          queue: queueOf({ label: command.label, host: command.host, build: this.program.build }),
          priority: taskPriority(this.program.priority, isBulk),
          path: command.path,
          item: command.item,
          item_id: command.entry,
          key_task: command.keyTask,
          action: command.action,
          args: command.argsJson,
          timeout_ms: command.timeoutMs ?? null,
          at_most_once: command.atMostOnce,
          throttle: command.throttle?.key ?? null,
          throttle_ms: command.throttle?.intervalMs ?? null,
        } satisfies Partial<TaskRow>);
        break;
      }
      case 'throttle': {
        const { path, item, throttle } = command;
        const fields = { path, item, throttle: throttle.key, throttle_ms: throttle.intervalMs };
        Object.assign(add('throttle', 'ready', now), fields);
        break;
      }
      case 'lock': {
        const { path, item, dueAt, limit: capacity } = command;
        const holding = this.#holding(command.holding);
        const task = add('lock', 'waiting', dueAt === undefined ? null : new Date(dueAt));
        Object.assign(task, { path, item, wait: command.key, counted_at: now, timeout_ms: dueAt && msUntil(dueAt) });
        locks.requests.push({
          ...key,
          root: task.root,
          key: command.key,
          capacity,
          holding: holding.length > 0 ? JSON.stringify(holding) : null,
        });
        break;
      }
      case 'pause': {
        const { path, item, doubt } = command;
        Object.assign(add('pause', 'waiting', null), { path, item, wait: JSON.stringify(doubt), started_at: now });
        break;
      }
      case 'unlock':
        locks.releases.push(key);
        break;
      case 'yield':
        add('yield', 'ready', now).args = command.chore ? JSON.stringify(command.chore) : null;
        break;
      case 'chore': {
        const { path, item, chore } = command;
        Object.assign(add('rows', 'ready', now), { path, item, args: JSON.stringify(chore) });
        break;
      }
      case 'setTimer':
        Object.assign(add('timer', 'waiting', new Date(command.dueAt)), {
          timeout_ms: command.isTimeout ? msUntil(command.dueAt) : null,
          path: command.gathersAt ?? null,
          counted_at: now,
        });
        break;
      case 'clearTimer':
        if (command.dueAt === undefined) tasks.remove(key);
        else followUps.push({ kind: 'stopClock', ...key, dueAt: command.dueAt });
        break;
      case 'retry':
        tasks.retry(key, new Date(command.dueAt), command.host);
        break;
      case 'cancel':
        followUps.push({ kind: 'cancelTask', ...key });
    }
  }

  #finish(ending: Ending): void {
    this.ending = ending;
    const { parent, parent_task, id, workflow } = this.row;
    if (parent === null || parent_task === null) return;
    this.work.followUps.push({ kind: 'childEnded', run: parent, id: parent_task, ending, child: { id, workflow } });
  }
}
