import { type JsonSchema, workflowSchema } from '@stepwell/language';
import { z } from 'zod';
import { SETTINGS_FILE } from './files.ts';
import { LAYER_SCHEMAS } from './layers/schemas.ts';
import { DASHBOARDS_MANIFEST } from './manifests/dashboards.ts';
import { LEDGER_SCHEMA } from './manifests/ledger-schema.ts';
import { mapManifest } from './manifests/map.ts';
import type { Files } from './scaffold.ts';
import { SETTING_KEYS } from './setting-keys.ts';
import type { Workspace } from './workspace.ts';

/** A kind of file that people write. */
export interface FileKind {
  readonly name: string;
  /** Where such files are, from the workspace's root. Editors match them at any depth, so `!` leaves some out. */
  readonly globs: readonly string[];
  /** Made from what checks these files when they are read. */
  schema(workspace: Workspace): JsonSchema | Promise<JsonSchema>;
}

export const fromZod = (schema: z.ZodType) => (): JsonSchema =>
  z.toJSONSchema(schema, { target: 'draft-07', io: 'input', unrepresentable: 'any' });

const inEachLayer = (glob: string): string[] => [glob, `workflows/*/${glob}`];

export const FILE_KINDS: readonly FileKind[] = [
  {
    name: 'workflow',
    globs: ['workflows/*.{yaml,yml}', 'workflows/*/*.{yaml,yml}', '!**/*.test.{yaml,yml}', '!**/.github/**'],
    schema: async ({ registry, settings }) =>
      workflowSchema(await registry.catalog({ remote: settings.remoteActions })),
  },
  { name: 'settings', globs: [SETTINGS_FILE], schema: () => SETTING_KEYS.toSchema(false) },
  { name: 'events', globs: inEachLayer('events.json'), schema: fromZod(LAYER_SCHEMAS.events) },
  { name: 'queues', globs: inEachLayer('queues.json'), schema: fromZod(LAYER_SCHEMAS.queues) },
  { name: 'tools', globs: inEachLayer('tools.json'), schema: fromZod(LAYER_SCHEMAS.tools) },
  { name: 'view', globs: inEachLayer('views/*.json'), schema: fromZod(LAYER_SCHEMAS.view) },
  { name: 'folder', globs: ['workflows/*/workflow.json'], schema: fromZod(LAYER_SCHEMAS.folder) },
  { name: 'ledger', globs: ['workflows/*/workflow-ledger.schema.json'], schema: fromZod(LEDGER_SCHEMA) },
  { name: 'operations', globs: ['workflows/workflow-operations.json'], schema: fromZod(DASHBOARDS_MANIFEST) },
  { name: 'map', globs: ['workflows/workflow-map.json'], schema: fromZod(mapManifest()) },
];

export const schemaName = ({ name }: FileKind): string => `${name}.schema.json`;

export async function schemaText(workspace: Workspace, kind: FileKind): Promise<string> {
  const head = { $schema: 'http://json-schema.org/draft-07/schema#', title: `Stepwell ${kind.name} file` };
  return `${JSON.stringify({ ...head, ...(await kind.schema(workspace)) }, null, 2)}\n`;
}

export function schemaFiles(workspace: Workspace, kinds: readonly FileKind[]): Promise<Files> {
  return Promise.all(kinds.map(async (kind) => [schemaName(kind), await schemaText(workspace, kind)] as const));
}
