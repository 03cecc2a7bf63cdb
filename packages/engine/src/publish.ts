import { listWorkflows, replaceWorkflows, saveDefinition } from '@stepwell/store';
import { type Definition, toDefinitionRow } from './definitions.ts';
import type { Engine } from './engine.ts';

/**
 * Makes these the workflows that can be started by name. A workflow that was published from one of `brokenFiles` keeps
 * its last good version.
 */
export async function publish(
  { db, definitions }: Engine,
  sound: readonly Definition[],
  brokenFiles: readonly string[],
): Promise<void> {
  const workflows = new Map<string, string>();
  for (const { name, definition } of brokenFiles.length > 0 ? await listWorkflows(db) : []) {
    if (brokenFiles.includes((await definitions.get(db, definition)).file)) workflows.set(name, definition);
  }
  for (const definition of sound) {
    const row = toDefinitionRow(definition);
    await saveDefinition(db, row);
    workflows.set(definition.program.name, row.hash);
  }
  await replaceWorkflows(
    db,
    Array.from(workflows, ([name, definition]) => ({ name, definition })),
  );
}
