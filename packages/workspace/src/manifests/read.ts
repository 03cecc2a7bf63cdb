import fs from 'node:fs';
import path from 'node:path';
import type { z } from 'zod';
import { listSubfolders } from '../files.ts';
import { type JsonFile, readJsonFile } from '../json-file.ts';
import type { Settings } from '../settings.ts';
import { DASHBOARDS_MANIFEST, type Dashboard } from './dashboards.ts';
import { LEDGER_SCHEMA, type LedgerSchema } from './ledger-schema.ts';
import { mapManifest, type System } from './map.ts';

type Checked<T> = JsonFile<T> & { readonly file: string };

/** Undefined where there is no such file. */
function readIfThere<T>(settings: Settings, name: string, schema: z.ZodType<T>): Checked<T> | undefined {
  const file = path.relative('.', path.join(settings.workspace, 'workflows', name));
  return fs.existsSync(file) ? { file, ...readJsonFile(file, schema, settings.limits) } : undefined;
}

export function listFolders({ workspace }: Settings): string[] {
  return listSubfolders(path.join(workspace, 'workflows')).map((folder) => path.basename(folder));
}

/** The rules of the folder with this name, in any case. They are read at each call, so an edit holds at once. */
export function readLedgerSchema(settings: Settings, workflow: string): Checked<LedgerSchema> | undefined {
  const folders = listFolders(settings).filter((name) => name.toLowerCase() === workflow.toLowerCase());
  const folder = folders.includes(workflow) ? workflow : folders[0];
  return folder ? readIfThere(settings, path.join(folder, 'workflow-ledger.schema.json'), LEDGER_SCHEMA) : undefined;
}

function readBoth(settings: Settings): [Checked<Dashboard[]> | undefined, Checked<System[]> | undefined] {
  const dashboards = readIfThere(settings, 'workflow-operations.json', DASHBOARDS_MANIFEST);
  return [dashboards, readIfThere(settings, 'workflow-map.json', mapManifest(dashboards?.value))];
}

/** Each manifest and ledger schema that the workspace has, with its faults. */
export function checkManifests(settings: Settings): { file: string; report: string }[] {
  const files = [...readBoth(settings), ...listFolders(settings).map((name) => readLedgerSchema(settings, name))];
  return files.flatMap((one) => (one ? [{ file: one.file, report: one.report }] : []));
}

export interface Manifest {
  readonly dashboards: readonly Dashboard[];
  readonly systems: readonly System[];
  /** One report for each file that is broken now. */
  readonly faults: readonly string[];
}

/** A broken file leaves what `last` had of it, and a deleted one leaves nothing. */
export function readManifest(settings: Settings, last?: Manifest): Manifest {
  const [dashboards, map] = readBoth(settings);
  return {
    dashboards: (dashboards && (dashboards.value ?? last?.dashboards)) ?? [],
    systems: (map && (map.value ?? last?.systems)) ?? [],
    faults: [dashboards, map].flatMap((one) => one?.report || []),
  };
}
