import fs from 'node:fs';
import path from 'node:path';
import { findSource, startPostgres } from '../support/servers.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';
import { askSql } from './embedded.js';
import { Ledger, TOKEN } from './ledger.js';
import { Member } from './member.js';
import { copyProgram } from './program.js';
import { RedisPair } from './redis-pair.js';
import { Witness } from './witness.js';

export const WORKERS = ['worker-1', 'worker-2', 'worker-3'];
export const SCHEDULERS = ['scheduler-1', 'scheduler-2'];
/** The worker of a soak. It loses its connections like the rest, but is never killed or frozen. */
export const SURVIVOR = 'worker-soak';
/** How many workflows have a trigger: `tick`, `debounced` and `batched`. */
const TRIGGERED = 3;

async function startServers({ withoutRedis }, own) {
  const source = await findSource();
  if (!source) throw new Error('This needs a Docker engine, or Postgres (initdb) and Redis (redis-server) installed.');
  return Promise.all([
    own(startPostgres(source, ['track_commit_timestamp=on'])),
    withoutRedis ? undefined : own(RedisPair.start(source)),
  ]);
}

/** Starts servers and processes that are the chaos's own. `own(resource)` must see to it that each is closed. */
export async function startFleet({ withoutFence, withoutRedis, embedded, soak }, own) {
  const [postgres, redis] = embedded ? [] : await startServers({ withoutRedis }, own);
  const witness = await own(Witness.start());
  const mode = embedded ? 'embedded' : redis ? 'redis' : 'postgres';
  const site = await own(Site.create(mode, { postgresUrl: postgres?.url, redisUrl: redis?.primary.url }));
  fs.cpSync(new URL('workspace', import.meta.url), site.dir, { recursive: true });
  const sqlSocket = embedded && path.join(site.dir, '.sql');
  if (embedded) site.sql = (text, values) => askSql(sqlSocket, text, values);
  site.program = copyProgram(path.join(site.dir, '.program'), { withoutFence, sqlSocket });
  // At this rate of faults a blameless step could be present at five crashes, and would then fail as documented.
  Object.assign(site.env, { CHAOS_WITNESS: witness.url, STEPWELL_LIMITS_STEP_CRASHES: '100', STEPWELL_TOKEN: TOKEN });

  const places = embedded ? ['ledger'] : ['ledger', ...WORKERS, ...SCHEDULERS, ...(soak ? [SURVIVOR] : [])];
  const members = await Promise.all(
    places.map((place) => own(Member.start(site, place, place === SURVIVOR ? 'tell-memory.mjs' : undefined))),
  );
  redis?.proxies.push(...members.map(({ proxies }) => proxies.redis));
  const ledger = await own(Ledger.start(members[0]));
  const targets = { postgres, redis, ...Object.fromEntries(members.map((member) => [member.place, member])) };
  targets[SURVIVOR] ??= targets[WORKERS[0]];
  const isPublished = async () =>
    (await site.sql('select distinct workflow from stepwell.triggers')).length === TRIGGERED;
  await until(isPublished, 'workflows are published');
  return { site, witness, members, targets, ledger, frozen: new Set() };
}
