import { type Definition, type Engine, inspectRateLimits } from '@stepwell/engine';
import { type Diagram, diagramOf, type Input } from '@stepwell/language';
import { countSlots, type Db, listWorkflows } from '@stepwell/store';

export interface WorkflowView {
  readonly name: string;
  readonly file: string;
  readonly description: string | null;
  readonly inputs: readonly Input[];
}

export function toWorkflowView({ file, program }: Definition): WorkflowView {
  const { name, description = null, maskedInputs } = program;
  const inputs = program.inputs.map((input) =>
    maskedInputs?.includes(input.name) ? { ...input, defaultJson: undefined } : input,
  );
  return { name, file, description, inputs };
}

export async function listPublished({ db, definitions }: Engine): Promise<WorkflowView[]> {
  const views: WorkflowView[] = [];
  for (const { definition } of await listWorkflows(db))
    views.push(toWorkflowView(await definitions.get(db, definition)));
  return views;
}

export interface DefinitionView extends WorkflowView {
  readonly source: string;
  readonly diagram: Diagram;
}

export function toDefinitionView(definition: Definition): DefinitionView {
  return { ...toWorkflowView(definition), source: definition.source, diagram: diagramOf(definition.program) };
}

/** Each is null where the workflow has no such limit. */
export interface LimitsView {
  readonly concurrency: { limit: number; isPerKey: boolean; held: number; queued: number } | null;
  readonly cooldownMs: number | null;
  readonly bucket: { capacity: number; tokenMs: number; tokens: number | null } | null;
  /** Why a run that started now would be rejected. */
  readonly refusal: string | null;
}

export async function readLimits(db: Db, { program }: Definition): Promise<LimitsView> {
  const { concurrency, cooldown, bucket, name } = program;
  const { tokens, refusal } = await inspectRateLimits(db, program);
  return {
    concurrency: concurrency
      ? { limit: concurrency.limit, isPerKey: concurrency.key !== undefined, ...(await countSlots(db, name)) }
      : null,
    cooldownMs: cooldown?.afterMs ?? null,
    bucket: bucket ? { ...bucket, tokens } : null,
    refusal,
  };
}
