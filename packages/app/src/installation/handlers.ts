import { addUp, buildOf, previewPrune, prune, routeOf, SILENT_MS, scopeOf } from '@stepwell/engine';
import { InputError, parseDurationMs } from '@stepwell/language';
import { exportDatabase, importDatabase, listProcessLoads } from '@stepwell/store';
import type { Handlers } from '../context.ts';
import { onePage } from '../pages.ts';
import { listBuilds } from './builds.ts';

/** How long one call goes on deleting, so that no request outlasts its caller's patience. */
const CALL_MS = 4000;

export const INSTALLATION = {
  async 'processes.list'(_, { engine }) {
    const views = (await listProcessLoads(engine.db, SILENT_MS)).map(
      ({ queues, started_at, heartbeat_at, faults: _faults, ...process }) => ({
        ...process,
        labels: [...new Set(queues.flatMap((queue) => routeOf(queue).label ?? []))],
        build: buildOf(queues) ?? null,
        startedAt: started_at.toISOString(),
        heartbeatAt: heartbeat_at.toISOString(),
      }),
    );
    return onePage(views);
  },

  'builds.list': async (_, { engine }) => onePage(await listBuilds(engine)),

  async 'data.prune'({ olderThan, workflow, confirm }, { engine, workspace }) {
    const { dataDir } = workspace.settings;
    // A bare 30 would be seconds, where days may be meant.
    const olderThanMs = /[a-z]$|^0$/.test(olderThan) ? parseDurationMs(olderThan) : undefined;
    if (olderThanMs === undefined)
      throw new InputError('the age to prune at must be a duration with its unit, such as 30d');
    const scope = await scopeOf(engine, olderThanMs, workflow);
    const stopAt = performance.now() + CALL_MS;
    const report = confirm
      ? await addUp(prune(engine, dataDir, scope), () => performance.now() > stopAt)
      : await addUp(previewPrune(engine, dataDir, scope));
    return { before: scope.before.toISOString(), ...report };
  },

  'data.export': ({ file }, { engine }) => exportDatabase(engine.db, file),
  'data.import': ({ file }, { engine }) => importDatabase(engine.db, file, SILENT_MS),
  'api.describe': async () => (await import('@stepwell/contract/openapi')).describeApi(),
} satisfies Handlers;
