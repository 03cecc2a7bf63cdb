import type { WorkflowView } from '@stepwell/contract';
import { compile, formatDiagnostics, type Program } from '@stepwell/language';
import type { Workspace } from '@stepwell/workspace';
import { UsageError } from '../errors.ts';

/** Compiles a published workflow, only to read its inputs. Its actions are the fleet's, whatever this folder has. */
export async function compilePublished(
  { registry, settings }: Workspace,
  { name, file, source }: Pick<WorkflowView, 'name' | 'file'> & { source: string },
): Promise<Program> {
  const own = await registry.catalog();
  const catalog = { names: [], find: (action: string) => own.find(action) ?? {} };
  const { program, diagnostics } = compile(source, { defaultName: name, catalog, limits: settings.limits });
  if (!program) throw new UsageError(formatDiagnostics(file, source, diagnostics));
  return program;
}
