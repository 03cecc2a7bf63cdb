// What `replay` is told, as the operation's input and as a command line again.

import type { Workspace } from '@stepwell/workspace';
import type { BulkOptions, FilterOptions } from '../bulk/options.ts';
import type { ReplayInput } from '../connection/calls.ts';
import { UsageError } from '../errors.ts';
import { readAssignments } from '../options.ts';
import { again, commandFor } from '../output/command-line.ts';
import { loadDefinition } from '../run/request.ts';

export interface ReplayOptions extends FilterOptions, BulkOptions {
  readonly item?: readonly string[];
  readonly stage?: string;
  readonly cause?: string;
  readonly fanOut?: string;
  readonly set?: readonly string[];
  readonly with?: string;
  readonly rewind?: string;
  readonly inPlace?: boolean;
  readonly onward?: boolean;
  readonly itemsOnly?: boolean;
  readonly dryRun?: boolean;
  readonly plan?: string;
  readonly from?: string;
  readonly label?: readonly string[];
}

export async function toInput(workspace: Workspace, options: ReplayOptions): Promise<Omit<ReplayInput, 'run'>> {
  const { item: items, stage, cause, fanOut, rewind, inPlace, onward, itemsOnly, plan } = options;
  if (options.set && items?.length !== 1) throw new UsageError('--set corrects one item: name it with --item.');
  const set = options.set && readAssignments(options.set);
  const { source, file } = options.with === undefined ? {} : await loadDefinition(workspace, options.with);
  return { items, stage, cause, fanOut, rewind, inPlace, onward, itemsOnly, plan, set, source, file };
}

/** This command with other options for a dry run and a plan. With `family`, it is for those of its runs alone. */
export function replayAgain(options: ReplayOptions, adding: string[], family?: readonly string[]): string | undefined {
  if (!family) return again({ without: ['plan'], dropping: ['--dry-run'], adding });
  const { item, stage, cause, fanOut, rewind, label, onward, itemsOnly, inPlace, detach, json } = options;
  const values = { item, stage, cause, 'fan-out': fanOut, with: options.with, rewind, label };
  const flags = { onward, 'items-only': itemsOnly, 'in-place': inPlace, detach, json };
  return commandFor(
    'replay',
    family,
    ...Object.entries(values).flatMap(([name, given = []]) => [given].flat().flatMap((value) => [`--${name}`, value])),
    ...Object.entries(flags).flatMap(([name, isGiven]) => (isGiven ? `--${name}` : [])),
    ...adding,
  );
}
