import type { DueTask, OpenTask, TaskKey, TaskRow, Writes } from '@stepwell/store';
import { queueOf, routeOf } from '../delivery/routes.ts';

interface Entry {
  readonly task: OpenTask;
  /** Present for a task that is not stored yet. */
  readonly row?: TaskRow;
  change?: 'updated' | 'removed';
}

const keyOf = ({ run, id }: TaskKey): string => `${run}.${id}`;

/** The tasks that one checkpoint has locked or made. Only their final state is written. */
export class TaskSet {
  readonly #entries = new Map<string, Entry>();

  constructor(private readonly now: Date) {}

  knows(key: TaskKey): boolean {
    return this.#entries.has(keyOf(key));
  }

  get(key: TaskKey): OpenTask | undefined {
    const entry = this.#entries.get(keyOf(key));
    return entry?.change === 'removed' ? undefined : entry?.task;
  }

  load(task: OpenTask): void {
    this.#entries.set(keyOf(task), { task });
  }

  add(row: TaskRow): void {
    this.#entries.set(keyOf(row), { task: row, row });
  }

  update(key: TaskKey, fields: Partial<OpenTask>): void {
    const entry = this.#entries.get(keyOf(key)) as Entry;
    Object.assign(entry.task, fields);
    entry.change = 'updated';
  }

  /** Takes the task from its worker, to wait until `dueAt`, or for its child. */
  park(task: OpenTask, dueAt: Date | null, fields: Partial<OpenTask> = {}): void {
    this.update(task, { state: 'waiting', due_at: dueAt, worker: null, claim: null, held_by: null, ...fields });
  }

  /** Brings back a task that was removed in this checkpoint, for another attempt with the same arguments. */
  retry(key: TaskKey, dueAt: Date, host: string | undefined): void {
    const { task } = this.#entries.get(keyOf(key)) as Entry;
    this.park(task, dueAt, {
      attempt: task.attempt + 1,
      started_at: null,
      wait: null,
      has_turn: false,
      queue: queueOf({ ...routeOf(task.queue), host }),
    });
    if (dueAt <= this.now) this.requeue(task);
  }

  /** Gives the task a new job. */
  requeue(task: OpenTask, fields: Partial<OpenTask> = {}): void {
    const delivery = task.delivery + 1;
    this.update(task, {
      state: 'ready',
      due_at: this.now,
      started_at: null,
      worker: null,
      claim: null,
      delivery,
      ...fields,
    });
  }

  remove(key: TaskKey): void {
    const entry = this.#entries.get(keyOf(key)) ?? { task: key as OpenTask };
    entry.change = 'removed';
    this.#entries.set(keyOf(key), entry);
  }

  /** The throttled tasks that have become ready here, in order. */
  get wantingTurns(): OpenTask[] {
    const wanting: OpenTask[] = [];
    for (const { task, row, change } of this.#entries.values()) {
      if (task.throttle && task.state === 'ready' && !task.has_turn && (row || change) && change !== 'removed')
        wanting.push(task);
    }
    return wanting;
  }

  /** Adds the changes to `writes`, and says which tasks need a job or a timer once they are committed. */
  flush(writes: Writes): { deliveries: OpenTask[]; timers: DueTask[] } {
    const ended = new Set(writes.endedRuns.map(({ run }) => run));
    const deliveries: OpenTask[] = [];
    const timers: DueTask[] = [];
    for (const { task, row, change } of this.#entries.values()) {
      if (ended.has(task.run) || !(row || change)) continue;
      if (change === 'removed') {
        if (!row) writes.doneTasks.push(task);
        continue;
      }
      if (row) writes.newTasks.push(row);
      else writes.tasks.push(task);
      const { run, id, root, state, due_at } = task;
      if (state === 'ready') deliveries.push(task);
      else if (state === 'waiting' && due_at && task.held_by === null)
        timers.push({ run, id, root, in_ms: due_at.getTime() - this.now.getTime() });
    }
    return { deliveries, timers };
  }
}
