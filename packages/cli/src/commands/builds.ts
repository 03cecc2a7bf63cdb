import type { BuildView } from '@stepwell/contract';
import { formatCount, withSuggestion } from '@stepwell/expressions';
import type { Settings } from '@stepwell/workspace';
import { hasDatabase, visit } from '../connection/visit.ts';
import { UsageError } from '../errors.ts';
import { type Ending, EXIT, type Outcome } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { printArray } from '../output/listing.ts';
import { headedTable } from '../output/table.ts';
import { print, say } from '../output/terminal.ts';
import { localTime, oneLine } from '../output/words.ts';

const runs = (count: number, kind: string): string => `${formatCount(count)} ${kind} ${count === 1 ? 'run' : 'runs'}`;

const standingOf = ({ isCurrent, isDrained, publishedAt }: BuildView): string =>
  isCurrent ? 'current' : isDrained ? 'drained' : publishedAt ? 'in use' : 'not published';

export async function builds(
  settings: Settings,
  name: string | undefined,
  { json }: { json?: boolean },
): Promise<Outcome> {
  const { data = [] } = hasDatabase(settings)
    ? await visit(settings, ({ client }) => client.call('builds.list', {}))
    : {};
  const chosen = data.filter((build) => name === undefined || build.name === name);
  // A misspelt name must not pass for a build that is done.
  if (name !== undefined && chosen.length === 0)
    throw new UsageError(
      withSuggestion(
        `There is no build "${name}"`,
        name,
        data.map((build) => build.name),
      ),
    );
  const cells = chosen.map((build) => [
    build.name,
    standingOf(build),
    ...[build.workers, build.unfinished, build.failed].map(formatCount),
    build.publishedAt ? localTime(build.publishedAt) : '',
  ]);
  await (json
    ? printArray(chosen)
    : print(headedTable(['Build', 'Is', 'Workers', 'Unfinished', 'Failed', 'Published'], cells)));
  if (data.length === 0) say('No scheduler or worker has named a build.');
  return name === undefined ? EXIT.completed : judge(chosen[0] as BuildView);
}

function judge({ name, isCurrent, isDrained, publishedAt, unfinished, failed, workflows }: BuildView): Ending {
  const toList = (...more: string[]): string => commandFor('runs', '--on-build', name, ...more);
  if (isDrained) {
    say(`${name} has no runs left, so its workers can be stopped.`);
    const next =
      failed > 0
        ? [`A replay without --with needs them for ${runs(failed, 'failed')}: ${toList('--status', 'failed')}`]
        : [];
    return { code: EXIT.completed, next };
  }
  if (isCurrent) say(`${name} is the current build.`);
  else if (workflows.length > 0)
    say(
      oneLine(`New runs of ${workflows.join(', ')} still go to ${name}, since the current files of those have faults.`),
    );
  else if (unfinished > 0) say(`${name} still has ${runs(unfinished, 'unfinished')}.`);
  else if (!publishedAt) say(`No scheduler has published ${name} yet.`);
  else
    say(`${name} may yet get runs: from a bulk action, from gathered events, or as children of another build's runs.`);
  return { code: EXIT.waiting, next: [`To list its runs: ${toList()}`] };
}
