import { childRefusal } from '@stepwell/actions';
import { type ValueMap, withSuggestion } from '@stepwell/expressions';
import type { Failure } from '@stepwell/machine';
import { type Db, listWorkflows, type OpenTask } from '@stepwell/store';
import type { Admission } from '../admission/admission.ts';
import type { PreparedRun } from '../admission/new-run.ts';
import { parentTraceOf } from '../admission/trace.ts';
import { type Definitions, findChildDefinition } from '../definitions.ts';
import type { ActiveRun } from './active-run.ts';

/** Starts the child runs of one checkpoint, from the pinned workflows of the parent's build, or else those that are published at that moment. */
export class Children {
  readonly #published = new Map<string, string | undefined>();

  constructor(
    private readonly db: Db,
    private readonly definitions: Definitions,
    private readonly admission: Admission,
  ) {}

  async start(run: ActiveRun, task: OpenTask, name: string, inputs: ValueMap): Promise<PreparedRun | Failure> {
    const definition = await this.#find(name, run.program.build);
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
    return this.admission.add(this.db, { definition, program, inputs, parent }).catch(childRefusal);
  }

  async #find(name: string, build: string | undefined): Promise<string | undefined> {
    const key = `${build ?? ''} ${name}`;
    if (!this.#published.has(key)) this.#published.set(key, await findChildDefinition(this.db, name, build));
    return this.#published.get(key);
  }
}
