import { encode, type Value } from '@stepwell/expressions';
import type { Path, Program } from '@stepwell/language';
import { type BatchedAttempt, errorJson, type Failure, type Note, type Transition } from '@stepwell/machine';
import type { AttemptStatus, Json, OpenRun, OpenTask, Writes } from '@stepwell/store';
import type { RunOptions } from '../admission/new-run.ts';
import type { LogLine } from './inputs.ts';
import { isLarge, type StoredResult } from './large-results.ts';

export const STATUSES = { result: 'completed', failure: 'failed', cancelled: 'cancelled' } as const;

const WAITS: readonly OpenTask['kind'][] = ['lock', 'throttle', 'timer', 'rows'];

/** Whether the task is a step's own work, and not something that the step waits for. */
export function isAttempt({ path, kind }: OpenTask): boolean {
  return path !== null && !WAITS.includes(kind);
}

/** Writes one run's history and log rows for one checkpoint. */
export class History {
  readonly largeResults: StoredResult[] = [];
  readonly keptVariables: Writes['keptVariables'] = [];
  /** Steps without an effect get one row for each checkpoint, which counts them. */
  readonly #counted = new Map<Path, { count: number }>();
  readonly #noted = new Set<string>();

  constructor(
    private readonly run: OpenRun,
    private readonly options: RunOptions,
    private readonly program: Program,
    private readonly writes: Writes,
    private readonly now: Date,
  ) {}

  addLines({ path, item }: Pick<OpenTask, 'path' | 'item'>, lines: readonly LogLine[]): void {
    for (const { at, level, message } of lines) {
      const [run, entry] = [this.run.key, this.#nextEntry()];
      this.writes.logs.push({ run, entry, path: path ?? '', item, at, level, message: JSON.stringify(message) });
    }
  }

  /** Gives the row, which gets its facts and its final status once the machine has seen the outcome. */
  addAttempt(
    task: OpenTask,
    status: AttemptStatus,
    {
      failure,
      fallback,
      value = fallback,
      json,
    }: { failure?: Failure; fallback?: Value; value?: Value; json?: Json } = {},
  ): { status: AttemptStatus; facts?: Json | null } {
    const { path, item, item_id, attempt, id } = task;
    if (path === null || !isAttempt(task)) return { status };
    const row = this.#add(path, item, status);
    row.item_id = item_id;
    row.attempt = attempt;
    // A step's input would show a masked one.
    row.task = this.options.hasMaskedInputs ? null : id;
    row.started_at = task.started_at ?? this.now;
    row.error = failure ? errorJson(this.program, { ...failure, path }) : null;
    row.output = value === undefined ? null : (json ?? encode(value));
    if (row.output && isLarge(row.output)) this.largeResults.push({ entry: row.entry, json: row.output });
    return row;
  }

  #addBatched({ path, item, entry, attempt, argsJson, outcome, facts }: BatchedAttempt): void {
    this.writes.batchedHistory.push({
      run: this.run.key,
      entry: this.#nextEntry(),
      path,
      item,
      status: STATUSES[outcome.kind],
      started_at: this.now,
      finished_at: this.now,
      item_id: entry,
      attempt,
      count: 1,
      input: this.options.hasMaskedInputs ? null : argsJson,
      error: outcome.kind === 'failure' ? errorJson(this.program, { ...outcome.failure, path }) : null,
      output: outcome.kind === 'result' ? encode(outcome.value) : null,
      facts: facts ? JSON.stringify(facts) : null,
    });
  }

  addNote({ kind, item, path, facts }: Note, isApplied: boolean): void {
    const [run, entry] = [this.run.key, this.#nextEntry()];
    this.writes.notes.push({
      run,
      entry,
      kind,
      item_id: item,
      path,
      is_applied: isApplied,
      facts: JSON.stringify(facts),
    });
  }

  addVariables(path: Path, variables: Json): void {
    this.keptVariables.push({ run: this.run.key, entry: this.#nextEntry(), path, variables, excerpts: null });
  }

  addSteps({ batchedAttempts, visits, endings, notes, failures }: Transition): void {
    for (const attempt of batchedAttempts) this.#addBatched(attempt);
    for (const { path, item, message } of notes) {
      if (this.#noted.size === this.#noted.add(`${path} ${message}`).size) continue;
      this.addLines({ path, item }, [{ at: this.now, level: 'note', message }]);
    }
    for (const { path, status } of endings) this.#add(path, null, status);
    for (const [path, count] of visits) {
      const counted = this.#counted.get(path);
      if (counted) counted.count += count;
      else this.#counted.set(path, Object.assign(this.#add(path, null, 'completed'), { count }));
    }
    for (const { failure, item, entry } of failures) {
      const row = this.#add(failure.path, item, 'failed');
      row.item_id = entry;
      row.error = errorJson(this.program, failure);
    }
  }

  #nextEntry(): number {
    this.run.last_entry += 1;
    return this.run.last_entry;
  }

  #add(path: Path, item: string | null, status: AttemptStatus): Writes['history'][number] {
    const row = {
      run: this.run.key,
      entry: this.#nextEntry(),
      path,
      item,
      status,
      started_at: this.now,
      finished_at: this.now,
      item_id: null,
      attempt: null,
      count: 1,
      task: null,
      error: null,
      output: null,
      facts: null,
    };
    this.writes.history.push(row);
    return row;
  }
}
