import type { ToolView } from '@stepwell/contract';
import { schemaOfInputs } from '@stepwell/language';
import type { Context } from '../context.ts';
import { lookUpWorkflow } from './catalog.ts';
import { toSchemaView } from './views.ts';

/** A tool that describes no arguments of its own takes those of its workflow. */
export async function toToolView(
  context: Context,
  { name, description, inputSchema, layer, workflow }: ToolView,
): Promise<ToolView> {
  const view = { name, description, inputSchema, layer, workflow };
  const isBare = Object.keys(inputSchema).every((word) => word === 'type');
  const program = isBare ? (await lookUpWorkflow(context, workflow))?.program : undefined;
  if (!program?.inputs.length) return view;
  return { ...view, inputSchema: toSchemaView(schemaOfInputs(program)), isSchemaOfWorkflow: true };
}
