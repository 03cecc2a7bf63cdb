import { randomUUID } from 'node:crypto';
import type { UpgradeView } from '@stepwell/contract';
import type { Client, Input } from '@stepwell/sdk/client';
import { StepwellError } from '@stepwell/sdk/errors';
import { type Settings, Workspace } from '@stepwell/workspace';
import { ask, NOTHING, tellAndFollow } from '../bulk/begin.ts';
import { type BulkOptions, type Filter, type FilterOptions, readChosen, readPace } from '../bulk/options.ts';
import { rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit, visitRun } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { EXIT, type Outcome } from '../exit.ts';
import { printArray } from '../output/listing.ts';
import { paint, say } from '../output/terminal.ts';
import { oneLine } from '../output/words.ts';
import { loadDefinition } from '../run/request.ts';
import { checkWorkflow } from './replay-selection.ts';

interface UpgradeOptions extends FilterOptions, BulkOptions {
  readonly dryRun?: boolean;
  readonly with?: string;
}

type Answer = (UpgradeView & { error: null }) | { run: string; error: string };
type Request = Omit<Input<'runs.upgrade'>, 'run'>;

export async function upgrade(settings: Settings, ids: readonly string[], options: UpgradeOptions): Promise<Outcome> {
  const [filter, workspace, { dryRun }] = [readChosen('upgrade', ids, options), new Workspace(settings), options];
  if (!filter) {
    const { source, file } = options.with === undefined ? {} : await loadDefinition(workspace, options.with);
    return visitRun(settings, ids[0] ?? '', async ({ client }) => {
      // A misspelt id stops the command before it has moved any run.
      for (const run of ids) await client.call('runs.summary', { run });
      return upgradeEach(client, [...new Set(ids)], { dryRun, source, file }, options);
    });
  }
  if (options.with !== undefined)
    throw new UsageError('--with is for the runs that you name. A filter moves runs to the current file.');
  const pace = { ...readPace(options), ...(dryRun && { confirm: false, keep: false }) };
  const begun = hasDatabase(settings)
    ? await ask(workspace, (client, call) => client.call('bulks.upgrade', { filter, ...pace }, call))
    : NOTHING;
  if (begun.count === 0) await checkWorkflow(workspace, filter.workflow);
  if (!dryRun || begun.count === 0) return tellAndFollow(workspace, 'upgrade', begun, options);
  for (const note of begun.notes) say(note);
  return visit(settings, async ({ client }) => upgradeEach(client, await listOld(client, filter), { dryRun }, options));
}

async function listOld(client: Client, filter: Filter): Promise<string[]> {
  const { data } = await client.call('versions.list', { workflow: filter.workflow });
  const old = new Set(data.flatMap(({ version, isCurrent }) => (isCurrent ? [] : version)));
  const ids = new Set<string>();
  for (const status of filter.status ? [filter.status] : (['queued', 'running', 'waiting'] as const))
    for await (const { id, version } of rowsOf(client, 'runs.list', { ...filter, status }, Number.POSITIVE_INFINITY))
      if (old.has(version)) ids.add(id);
  return [...ids];
}

async function upgradeEach(
  client: Client,
  ids: readonly string[],
  request: Request,
  { json }: UpgradeOptions,
): Promise<number> {
  const answers: Answer[] = [];
  for (const run of ids) {
    const answer = await client.call('runs.upgrade', { run, ...request }, { idempotencyKey: randomUUID() }).then(
      (upgraded): Answer => ({ ...upgraded, error: null }),
      (error): Answer => {
        if (error instanceof StepwellError && error.code === 'refused') return { run, error: error.message };
        throw error;
      },
    );
    answers.push(answer);
    tell(answer, request);
  }
  if (json) await printArray(answers);
  return answers.some(({ error }) => error !== null) ? EXIT.failed : EXIT.completed;
}

function tell(answer: Answer, { dryRun }: Request): void {
  if (answer.error !== null) {
    say(
      oneLine(`Run ${answer.run} ${dryRun ? 'would keep' : 'keeps'} its version. ${answer.error}`),
      paint('red', '✗'),
    );
    return;
  }
  const { run, from, to, build, notes } = answer;
  const moved = `${dryRun ? 'would move' : 'has moved'} from version ${from} to ${to}${build === null ? '' : `, on build ${build}`}`;
  say(`Run ${run} ${from === to ? `has version ${to} already` : moved}.`, paint('green', '✓'));
  for (const note of notes) say(`  ${oneLine(note)}`);
}
