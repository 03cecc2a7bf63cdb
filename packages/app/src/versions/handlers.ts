import { toDefinitionRow } from '@stepwell/engine';
import type { Handlers } from '../context.ts';
import { onePage } from '../pages.ts';
import { toRequest } from '../replay/written.ts';
import { readFilter } from '../runs/filter.ts';
import { getRun } from '../runs/find.ts';
import { versionOf } from '../runs/views.ts';
import { lookUpWorkflow } from '../workflows/catalog.ts';
import { findVersions } from './current.ts';
import { noCurrentFile, upgradeRun } from './upgrade.ts';

export const VERSIONS = {
  async 'versions.list'({ workflow }, context) {
    const versions = await findVersions(context, await readFilter(context, { workflow }));
    return onePage(
      versions.map(({ workflow, definition, file, build, current, isCurrent, unfinished, oldest, newest }) => ({
        ...{ workflow, version: versionOf(definition), file: JSON.parse(file), build, isCurrent, unfinished },
        current: current ? versionOf(toDefinitionRow(current).hash) : null,
        ...{ oldestAt: oldest.toISOString(), newestAt: newest.toISOString() },
      })),
    );
  },

  async 'runs.upgrade'({ run: id, dryRun, to, source, file }, context) {
    const { engine, asker } = context;
    const run = await getRun(engine, id);
    const definition =
      (await toRequest(context, { source, file })).definition ?? (await lookUpWorkflow(context, run.workflow));
    if (!definition) throw noCurrentFile(run.workflow);
    return upgradeRun(engine, run, asker, { definition, to, isDryRun: dryRun || undefined });
  },
} satisfies Handlers;
