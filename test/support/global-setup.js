import { chromiumPath } from './browser.js';
import { findSource, startPostgres, startRedis } from './servers.js';

const LEFT_OUT =
  'No Docker engine answers, and Postgres (initdb) and Redis (redis-server) are not both installed. ' +
  'Left out: the "postgres" and "redis" modes of test/contract, and the suites of test/faults that need a server.';

const NO_BROWSER = "No Chromium is on the PATH, and CHROMIUM names none. Left out: the console's tests.";

/** A test that harms a server starts its own, so this one need not sync. Nor need it visit the hundreds of databases that tests leave. */
const SHARED = ['fsync=off', 'full_page_writes=off', 'autovacuum_naptime=1h'];

/** Starts the Postgres and Redis that tests share. */
export default async function setup({ provide }) {
  const source = await findSource();
  const lacks = [!source && LEFT_OUT, !chromiumPath && NO_BROWSER].filter(Boolean).join('\n');
  if (lacks && process.env.CI) throw new Error(`${lacks} Under CI that is a failure.`);
  const [postgres, redis] = source ? await Promise.all([startPostgres(source, SHARED), startRedis(source)]) : [];
  provide('servers', source ? { source, postgresUrl: postgres.url, redisUrl: redis.url } : null);
  return async () => {
    await Promise.all([postgres?.stop(), redis?.stop()]);
    if (lacks) console.warn(`\n${lacks}\n`);
  };
}
