import path from 'node:path';
import type { Program, Schedule } from '@stepwell/language';
import { readLayers } from './layers/reading.ts';
import { checkManifests } from './manifests/index.ts';
import type { Loaded, Workspace } from './workspace.ts';

export interface Checked {
  readonly file: string;
  readonly isValid: boolean;
  /** Its faults and warnings. */
  readonly report: string;
  /** Of a valid workflow file. */
  readonly program?: Program;
  /** Of an `events.json`. */
  readonly schedules?: readonly { readonly workflow: string; readonly schedule: Schedule }[];
}

export function toChecked({ file, definition, report }: Loaded): Checked {
  return { file, isValid: Boolean(definition), report, program: definition?.program };
}

/** Every file that the workspace reads, in the root and in each folder. None of the user's code runs. */
export async function checkWorkspace(workspace: Workspace): Promise<Checked[]> {
  const { workflows, files } = await readLayers(workspace);
  const others = files
    .filter(({ kind }) => kind !== 'workflow')
    .map(({ path: fromRoot, faults = '', entries }) => ({
      file: path.join(workspace.settings.workspace, fromRoot),
      isValid: !faults,
      report: faults,
      schedules: entries.flatMap((entry) =>
        'rule' in entry && 'schedule' in entry.rule ? { workflow: entry.workflow, schedule: entry.rule.schedule } : [],
      ),
    }));
  const manifests = checkManifests(workspace.settings).map((manifest) => ({ ...manifest, isValid: !manifest.report }));
  return [...workflows.map(toChecked), ...others, ...manifests];
}
