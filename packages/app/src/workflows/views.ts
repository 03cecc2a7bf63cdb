import type { DefinitionView, WorkflowView } from '@stepwell/contract';
import type { Definition } from '@stepwell/engine';
import { encode } from '@stepwell/expressions';
import { diagramOf, type Schema, schemaOfInputs, toJsonSchema } from '@stepwell/language';
import { parseExact } from '@stepwell/sdk/json';

export const toSchemaView = (schema: Schema): Record<string, unknown> => parseExact(encode(toJsonSchema(schema)));

export function toWorkflowView({ file, program }: Definition): WorkflowView {
  const { name, description = null, maskedInputs, output, signals } = program;
  const inputs = program.inputs.map(
    ({ types, bounds, properties, additional, items, hasUniqueItems, anyOf, defaultJson, ...input }) => ({
      ...input,
      ...(maskedInputs?.includes(input.name) ? { isMasked: true } : { defaultJson }),
    }),
  );
  return {
    ...{ name, file, description, inputs },
    inputSchema: toSchemaView(schemaOfInputs(program)),
    outputSchema: output ? toSchemaView(output) : null,
    signals: signals?.map((signal) => ({ name: signal.name, schema: toSchemaView(signal) })) ?? null,
  };
}

export function toDefinitionView(definition: Definition): DefinitionView {
  return { ...toWorkflowView(definition), source: definition.source, diagram: diagramOf(definition.program) };
}
