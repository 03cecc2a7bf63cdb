import { createHash } from 'node:crypto';
import { encode, evaluate, type Limits, toText, ValueError, type ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError, type Program } from '@stepwell/language';
import type { NewRun, SlotRow, TaskRow, Writes } from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import { newTask } from './checkpoint/task-set.ts';
import { taskPriority } from './queue/queue.ts';
import { random } from './random.ts';

export interface RunRequest {
  readonly id?: string;
  readonly definition: string;
  readonly program: Program;
  readonly inputs: ValueMap;
  readonly parent?: { readonly key: string; readonly root: string; readonly depth: number; readonly task: number };
}

export interface PreparedRun {
  readonly run: NewRun;
  /** Its job starts the run. It waits, where the run needs a slot first. */
  readonly task: TaskRow;
  readonly slot?: SlotRow;
}

/** The rows of a new run. Throws an InputError where the workflow does not take these inputs. */
export function prepareRun(
  { id, definition, program, inputs: given, parent }: RunRequest,
  limits: Limits,
  now: Date,
): PreparedRun {
  const inputs = checkInputs(program, given, limits);
  const key = uuid();
  const root = parent?.root ?? key;
  const { concurrency, priority } = program;
  const slot = concurrency && {
    run: key,
    root,
    key: slotKey(program, inputs, limits, now),
    capacity: concurrency.limit,
    priority,
  };
  const start = { run: key, id: 0, root, kind: 'start', priority: taskPriority(priority, false) } as const;
  return {
    run: {
      key,
      id: id ?? key,
      root,
      parent: parent?.key ?? null,
      parent_task: parent?.task ?? null,
      depth: parent ? parent.depth + 1 : 0,
      workflow: program.name,
      definition,
      status: 'queued',
      inputs: encode(inputs),
    },
    task: newTask(slot ? { ...start, state: 'waiting', due_at: null } : { ...start, state: 'ready', due_at: now }),
    slot,
  };
}

export function addRun(writes: Writes, { run, task, slot }: PreparedRun): void {
  writes.newRuns.push(run);
  writes.newTasks.push(task);
  if (slot) writes.newSlots.push(slot);
}

/** Slots belong to a workflow's name and its key together. */
function slotKey({ name, concurrency }: Program, inputs: ValueMap, limits: Limits, now: Date): string {
  const edit = (): never => {
    throw new ValueError('it may not change the inputs');
  };
  try {
    const scope = { limits, now: now.getTime(), random, read: () => inputs, edit };
    const key = concurrency?.key ? toText(evaluate(concurrency.key, scope), limits) : null;
    return createHash('sha256')
      .update(encode([name, key]))
      .digest('hex');
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new InputError(`the concurrency key of ${name} cannot be made from these inputs: ${error.message}`);
  }
}
