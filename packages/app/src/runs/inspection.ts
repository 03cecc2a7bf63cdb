import type { Engine } from '@stepwell/engine';
import { decode, encode } from '@stepwell/expressions';
import { stepsByPath } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { NotFound } from '../not-found.ts';
import { type DefinitionView, toDefinitionView } from '../workflows/workflows.ts';
import { readKeptVariables } from './kept-variables.ts';
import { type AttemptView, type LogView, toAttemptView, toLogView } from './views.ts';

const SHOWN_BYTES = 100_000;

export interface AttemptRecord extends AttemptView {
  /** When it ended. */
  readonly at: string;
}

export interface VariablesView {
  /** Says of which moment they are. */
  readonly note: string;
  /** `json` is null where the value is too large to show. */
  readonly variables: readonly { readonly name: string; readonly json: string | null; readonly bytes: number }[];
}

/** A close look at one run. */
export class Inspection {
  constructor(
    private readonly engine: Engine,
    private readonly run: store.RunSummary,
  ) {}

  async definition(): Promise<DefinitionView> {
    return toDefinitionView(await this.engine.definitions.get(this.engine.db, this.run.definition));
  }

  async attempts(filter: Parameters<typeof store.listAttempts>[2]): Promise<AttemptRecord[]> {
    const attempts = await store.listAttempts(this.engine.db, this.run.key, filter);
    return attempts.map((attempt) => ({ ...toAttemptView(attempt), at: attempt.finished_at.toISOString() }));
  }

  /** An attempt's input and output, as one JSON object. */
  async attemptJson(entry: number): Promise<string> {
    const values = await store.findAttemptValues(this.engine.db, this.run.key, entry);
    if (!values) throw new NotFound(`Run ${this.run.id} has no attempt ${entry}.`);
    return `{"input":${values.input},"output":${values.output}}`;
  }

  async lastLogs(limit: number): Promise<LogView[]> {
    return (await store.listLastLogs(this.engine.db, this.run.key, limit)).map(toLogView);
  }

  /** Variables are kept before each top-level step, and at the end of a graph. */
  async variables(path: string): Promise<VariablesView> {
    const { db, definitions } = this.engine;
    const { program } = await definitions.get(db, this.run.definition);
    const steps = stepsByPath(program);
    let top = steps.get(path);
    if (!top) throw new NotFound(`${program.name} has no step "${path}".`);
    while (top.parent !== null) top = steps.get(top.parent) as typeof top;
    if (program.maskedInputs?.length)
      return { note: 'They are not shown, since they may hold masked inputs.', variables: [] };

    const isGraph = top.kind === 'fork' && top.plan !== undefined;
    const { reached, variables } = await readKeptVariables(db, this.run.key, isGraph ? undefined : top.path);
    // The inputs are kept apart, until a step changes them.
    const inputs = reached < 0 ? undefined : (await store.readRunValues(db, this.run.id))?.inputs;
    const values =
      inputs === undefined ? variables : new Map([[isGraph ? 'inputs' : 'args', decode(inputs)], ...variables]);
    const moment = isGraph
      ? `when the run ${reached > 0 ? 'ended' : 'began'}`
      : `when the run first reached ${top.path}`;
    return {
      note: reached < 0 ? `The run has not reached ${top.path}.` : `As they were ${moment}.`,
      variables: Array.from(values, ([name, value]) => {
        const json = encode(value);
        const bytes = Buffer.byteLength(json);
        return { name, json: bytes > SHOWN_BYTES ? null : json, bytes };
      }),
    };
  }
}
