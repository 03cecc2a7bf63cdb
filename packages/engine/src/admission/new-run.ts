import { createHash } from 'node:crypto';
import { checkStart, concurrencyKey, MASK, startingAttributes } from '@stepwell/actions';
import { encode, type Limits, sizeOf, type ValueMap } from '@stepwell/expressions';
import { checkRef, type EventFilter, InputError, isPrintable, type Program } from '@stepwell/language';
import { type Ask, errorJson, type Failure } from '@stepwell/machine';
import type { NewRun, SlotRow, TaskRow } from '@stepwell/store';
import { v7 as uuid } from 'uuid';
import { taskPriority } from '../delivery/jobs.ts';
import { newTask } from '../new-task.ts';
import { random } from '../random.ts';
import { type Lineage, lineageOf, withWatcher } from './lineage.ts';
import type { ParentTrace } from './trace.ts';

/** What made a trigger start a run. */
export interface Cause {
  readonly kind: 'cron' | 'queue' | EventFilter['kind'];
  /** The tick's time, the revision's kref, the name of the event or the queue, or the id of the run that ended. */
  readonly subject: string;
}

/** What a caller can set when it starts a run, beside the inputs. */
export interface StartOptions {
  readonly ref?: string;
  readonly debug?: boolean;
  /** Where a graph file's commands run. */
  readonly cwd?: string;
  /** The reason for passing over the workflow's limits. */
  readonly force?: string;
  /** Set over those of the header. */
  readonly attributes?: ValueMap;
  /** The W3C trace context of the call that started it. */
  readonly traceparent?: string;
  /** Tells a repeat of a request from another one under the same idempotency key. */
  readonly fingerprint?: string;
  /** The run that this one is forked from, and the step that it starts at. */
  readonly origin?: { readonly run: string; readonly step: string };
}

/** The options as they are stored in the run's row. */
export interface RunOptions extends Omit<StartOptions, 'attributes'> {
  readonly hasMaskedInputs?: true;
  /** The locks that the runs above it hold until it ends. */
  readonly holding?: readonly string[];
  readonly trigger?: Cause;
  /** The digest of the schedule whose tick it runs for. */
  readonly schedule?: string;
  readonly lineage?: Lineage;
  readonly parentTrace?: ParentTrace;
  /** Its parent had gone past a failure, and may give it other inputs in an onward pass. */
  readonly mayChange?: true;
  readonly asks?: readonly Ask[];
}

export interface RunRequest extends StartOptions {
  /** A UUID, for a caller that needs it before the run is stored. */
  readonly key?: string;
  readonly id?: string;
  readonly definition: string;
  readonly program: Program;
  readonly inputs: ValueMap;
  /** The caller that asks for it. */
  readonly startedBy?: string;
  readonly trigger?: Cause;
  readonly schedule?: string;
  /** Of a triggered run: how many runs led to it. */
  readonly depth?: number;
  /** What a forked or a triggered run starts with. */
  readonly variables?: ValueMap;
  /** The approvals that a forked run asks for again. */
  readonly asks?: readonly Ask[];
  /** A child has its parent's. */
  readonly lineage?: Lineage;
  readonly parent?: {
    readonly options: string;
    readonly key: string;
    readonly root: string;
    readonly depth: number;
    readonly task: number;
    readonly holding: readonly string[];
    readonly trace: ParentTrace;
    readonly mayChange?: true;
  };
}

export interface PreparedRun {
  readonly run: NewRun;
  /** The task whose job starts the run. If the run needs a slot, the task waits until it has one. */
  readonly task: TaskRow;
  readonly slot?: SlotRow;
  /** It has passed a cooldown or a bucket, which now counts it. */
  readonly isLimited?: true;
  /** Why the run is rejected. It is then stored without its task and its slot. */
  readonly refusal?: Failure;
}

const MAX_OPTION_LENGTH = 1024;

/** Throws an InputError if the workflow cannot be started with these options. */
export function checkOptions(program: Program, { ref, cwd, force }: StartOptions): void {
  if (force?.trim() === '') throw new InputError('forcing a run needs a reason');
  for (const [name, text = ''] of Object.entries({ ref, cwd, 'reason for forcing': force })) {
    if (text.length <= MAX_OPTION_LENGTH && isPrintable(text)) continue;
    throw new InputError(`a ${name} is at most ${MAX_OPTION_LENGTH} printable characters`);
  }
  checkRef(program, ref);
}

/** A request that has been checked. It makes the run's rows for the time at which they are stored. */
export type RunDraft = (now: Date) => PreparedRun;

/**
 * Checks a request, and throws an InputError or a ValueError if it is not valid. This work grows with the inputs, so do
 * it before a transaction where you can: Postgres ends a transaction that is left idle.
 */
export function draftRun(request: RunRequest, limits: Limits): RunDraft {
  const { program, inputs, ref, parent } = request;
  checkOptions(program, request);
  const start = { inputs, ref, depth: depthOf(request), isChild: parent !== undefined };
  const checked = { ...request, inputs: checkStart(program, start, limits) };
  const values = { ...encodeValues(checked), attributesJson: encodeAttributes(checked, limits) };
  return (now) => toRows(checked, values, limits, now);
}

const depthOf = ({ parent, depth = 0 }: RunRequest): number => (parent ? parent.depth + 1 : depth);

/** A run that is stored only to say why it could not start. It shows the inputs that are within the limit. */
export function prepareRejectedRun(request: RunRequest, refusal: Failure, limits: Limits, now: Date): PreparedRun {
  const inputs = new Map([...request.inputs].filter(([, value]) => sizeOf(value) <= limits.valueBytes));
  const program = { ...request.program, concurrency: undefined };
  const shown = { ...request, program, inputs, variables: undefined };
  const values = encodeValues(shown);
  try {
    values.attributesJson = encodeAttributes(shown, limits);
  } catch (error) {
    // The attributes may be the very reason for the refusal.
    if (!(error instanceof InputError)) throw error;
  }
  return reject(program, toRows(shown, values, limits, now), refusal, now);
}

export function reject(program: Program, prepared: PreparedRun, refusal: Failure, now: Date): PreparedRun {
  const run = { ...prepared.run, status: 'rejected', error: errorJson(program, refusal), finished_at: now } as const;
  return { ...prepared, run, refusal };
}

export function shownInputs({ maskedInputs = [] }: Program, inputs: ValueMap): ValueMap {
  return new Map(Array.from(inputs, ([name, value]) => [name, maskedInputs.includes(name) ? MASK : value]));
}

interface EncodedValues {
  readonly inputsJson: string;
  readonly variablesJson: string | null;
  readonly hasMaskedInputs?: true;
  attributesJson?: string;
}

/** Attributes are shown, so they see a masked input as its mask. */
function encodeAttributes({ program, inputs, attributes }: RunRequest, limits: Limits): string | undefined {
  if (!program.attributes && !attributes) return undefined;
  const environment = { limits, now: Date.now(), random };
  return JSON.stringify(startingAttributes(program, shownInputs(program, inputs), environment, attributes));
}

/** The run's row is what people see, so masked inputs reach the machine through its first task instead. */
function encodeValues({ program, inputs, variables: given }: RunRequest): EncodedValues {
  const hasMaskedInputs = program.maskedInputs?.some((name) => inputs.has(name)) || undefined;
  const variables = new Map(given);
  if (hasMaskedInputs) variables.set('args', inputs);
  const variablesJson = variables.size > 0 ? encode(variables) : null;
  return { inputsJson: encode(shownInputs(program, inputs)), variablesJson, hasMaskedInputs };
}

function toRows(request: RunRequest, values: EncodedValues, limits: Limits, now: Date): PreparedRun {
  const { id, definition, program, inputs, parent, ref, debug, cwd, force, traceparent, fingerprint, origin } = request;
  const key = request.key ?? uuid();
  const root = parent?.root ?? key;
  const { priority } = program;
  const slot = slotOf(program, { run: key, root }, inputs, limits, now);

  const options: RunOptions = {
    ref,
    debug,
    cwd,
    force,
    traceparent,
    fingerprint,
    origin,
    trigger: request.trigger,
    schedule: request.schedule,
    parentTrace: parent?.trace,
    mayChange: parent?.mayChange,
    asks: request.asks,
    holding: parent?.holding.length ? parent.holding : undefined,
    lineage: withWatcher(parent ? lineageOf(parent.options) : (request.lineage ?? {}), program),
    hasMaskedInputs: values.hasMaskedInputs,
  };
  const [state, due_at] = slot ? (['waiting', null] as const) : (['ready', now] as const);
  const task = newTask({
    run: key,
    id: 0,
    root,
    workflow: program.name,
    kind: 'start',
    state,
    priority: taskPriority(priority, false),
    due_at,
  });
  task.args = values.variablesJson;
  return {
    run: {
      key,
      id: id ?? key,
      root,
      parent: parent?.key ?? null,
      parent_task: parent?.task ?? null,
      depth: depthOf(request),
      queue: request.trigger?.kind === 'queue' ? request.trigger.subject : null,
      kind: program.isScript ? 'script' : 'workflow',
      workflow: program.name,
      definition,
      status: 'queued',
      options: JSON.stringify(options),
      inputs: values.inputsJson,
      attributes: values.attributesJson ?? null,
      deadline_at: program.deadlineMs === undefined ? null : new Date(now.getTime() + program.deadlineMs),
      tick: request.trigger?.kind === 'cron' ? new Date(request.trigger.subject) : null,
      started_by: request.startedBy ?? null,
      error: null,
      finished_at: null,
    },
    task,
    slot,
  };
}

export function slotOf(
  program: Program,
  keys: Pick<SlotRow, 'run' | 'root'>,
  inputs: ValueMap,
  limits: Limits,
  now: Date,
): SlotRow | undefined {
  const { concurrency, priority } = program;
  if (!concurrency) return undefined;
  // Slots belong to a workflow's name and its key together.
  const named = encode([program.name, concurrencyKey(program, inputs, { limits, now: now.getTime(), random })]);
  return { ...keys, key: createHash('sha256').update(named).digest('hex'), capacity: concurrency.limit, priority };
}
