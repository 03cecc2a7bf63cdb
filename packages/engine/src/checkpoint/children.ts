import {
  checkLimit,
  decode,
  encode,
  type Limits,
  ValueError,
  type ValueMap,
  withoutWholeFloats,
  withSuggestion,
} from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import type { Failure, Outcome } from '@stepwell/machine';
import { type Db, findWorkflow, listWorkflows, type OpenTask } from '@stepwell/store';
import type { Admission } from '../admission/admission.ts';
import type { PreparedRun } from '../admission/new-run.ts';
import { parentTraceOf } from '../admission/trace.ts';
import type { Definitions } from '../definitions.ts';
import type { ActiveRun } from './active-run.ts';
import type { FollowUp } from './inputs.ts';

/** Starts the child runs of one checkpoint, from the workflows that are published at that moment. */
export class Children {
  readonly #published = new Map<string, string | undefined>();

  constructor(
    private readonly db: Db,
    private readonly definitions: Definitions,
    private readonly admission: Admission,
  ) {}

  async start(run: ActiveRun, task: OpenTask, name: string, inputs: ValueMap): Promise<PreparedRun | Failure> {
    if (!this.#published.has(name)) this.#published.set(name, await findWorkflow(this.db, name));
    const definition = this.#published.get(name);
    if (definition === undefined) {
      const message = withSuggestion(
        `there is no workflow "${name}" in the workspace's workflows folder`,
        name,
        (await listWorkflows(this.db)).map((workflow) => workflow.name),
      );
      return { code: 'unknown_workflow', message };
    }
    const { program } = await this.definitions.get(this.db, definition);
    const parent = {
      ...run.row,
      task: task.id,
      holding: run.locksWaitingFor(task.id),
      trace: parentTraceOf(run.row, task),
      mayChange: run.state.header.mayChange,
    };
    try {
      return await this.admission.add(this.db, { definition, program, inputs, parent });
    } catch (error) {
      if (error instanceof InputError) return { code: 'invalid_arguments', message: error.message, isPermanent: true };
      if (error instanceof ValueError) return { code: error.code, message: error.message };
      throw error;
    }
  }
}

/** A child's end, as the outcome of the step that started it. */
export function childOutcome(
  { ending, child }: Pick<Extract<FollowUp, { kind: 'childEnded' }>, 'ending' | 'child'>,
  limits: Limits,
): Outcome {
  const detailsJson = encode(new Map([['run', child.id]]));
  if (ending.status === 'cancelled') {
    const message = `the run ${child.id} of ${child.workflow} was cancelled`;
    return { kind: 'failure', failure: { code: 'cancelled', message, detailsJson, isPermanent: true } };
  }
  if (ending.status === 'failed') {
    const { code, message, status, isPermanent, step } = ending.failure;
    const where = `${child.workflow}${step === undefined ? '' : `, step ${step}`}`;
    return {
      kind: 'failure',
      failure: { code, message: `${where}: ${message}`, status, detailsJson, isPermanent },
    };
  }
  try {
    checkLimit(limits, 'valueBytes', Buffer.byteLength(ending.outputJson), `the output of ${child.workflow}`);
    const leaves = ending.leaves?.map((unseen) => ({ run: child.id, ...unseen }));
    return { kind: 'result', value: withoutWholeFloats(decode(ending.outputJson)), leaves };
  } catch (error) {
    return { kind: 'failure', failure: { code: 'limit', message: (error as ValueError).message, detailsJson } };
  }
}
