// The runs that `replay` takes.

import { byFamily, type RunView } from '@stepwell/contract';
import { closest, withSuggestion } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import type { Settings, Workspace } from '@stepwell/workspace';
import type { Filter } from '../bulk/options.ts';
import { collect, findRun, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError, withNext } from '../errors.ts';
import { again, commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';
import type { ReplayOptions } from './replay-options.ts';

/** The ids of the chosen runs, those of one family together. A fork is of one run alone. */
export async function chooseFamilies(
  settings: Settings,
  given: readonly string[],
  filter: Filter | undefined,
  { from }: ReplayOptions,
): Promise<string[][]> {
  const ids = [...new Set(given)];
  if (!hasDatabase(settings) || ids.length === 1) return ids.map((id) => [id]);
  return visit(settings, async ({ client }) => {
    const found = filter ? await failedRuns(client, filter) : await Promise.all(ids.map((id) => findRun(client, id)));
    const runs = found.filter((run) => run !== undefined);
    const unknown = ids.filter((_, at) => !found[at]).map((id) => [id]);
    return [
      ...unknown,
      ...(from === undefined ? byFamily(runs) : runs.map((run) => [run])).map((family) => family.map(({ id }) => id)),
    ];
  });
}

async function failedRuns(client: Client, { status = 'failed', ...filter }: Filter): Promise<RunView[]> {
  const failed = (await collect(rowsOf(client, 'runs.list', { ...filter, status }))).reverse();
  for (const { id, takenOverBy } of failed)
    if (takenOverBy) say(`Run ${id} is left out: its fork ${takenOverBy} has taken it over.`);
  return failed.filter(({ takenOverBy }) => !takenOverBy);
}

/** Refuses a name that no workflow has, in the workspace or published, and that no run has either. */
export async function checkWorkflow(workspace: Workspace, workflow: string | undefined): Promise<void> {
  if (workflow === undefined) return;
  const { settings } = workspace;
  const stored = hasDatabase(settings)
    ? await visit(settings, async ({ client }) => [
        ...(await client.call('runs.list', { workflow, limit: 1 })).data.map((run) => run.workflow),
        ...(await client.call('workflows.list', {})).data.map(({ name }) => name),
      ])
    : [];
  if (stored.includes(workflow)) return;
  const known = [...stored, ...(await workspace.loadWorkflows()).map(({ name }) => name)];
  if (known.includes(workflow)) return;
  const error = new UsageError(withSuggestion(`There is no workflow "${workflow}"`, workflow, known));
  const meant = closest(workflow, known);
  throw meant === undefined
    ? withNext(error, 'To list the failed runs', commandFor('runs', [], '--status', 'failed'))
    : withNext(error, 'With that one', again({ without: ['workflow'], adding: ['--workflow', meant] }));
}
