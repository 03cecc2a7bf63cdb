import type { DefinitionView, WorkflowView } from '@stepwell/contract';
import type { Definition } from '@stepwell/engine';
import { diagramOf } from '@stepwell/language';

export function toWorkflowView({ file, program }: Definition): WorkflowView {
  const { name, description = null, maskedInputs } = program;
  const inputs = program.inputs.map((input) =>
    maskedInputs?.includes(input.name) ? { ...input, defaultJson: undefined } : input,
  );
  return { name, file, description, inputs };
}

export function toDefinitionView(definition: Definition): DefinitionView {
  return { ...toWorkflowView(definition), source: definition.source, diagram: diagramOf(definition.program) };
}
