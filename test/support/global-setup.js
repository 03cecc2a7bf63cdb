import { findSource, startPostgres, startRedis } from './servers.js';

const LEFT_OUT =
  'No Docker engine answers, and Postgres (initdb) and Redis (redis-server) are not both installed. ' +
  'Left out: the "postgres" and "redis" modes of test/contract, and the suites of test/faults that need a server.';

/** Starts the Postgres and Redis that tests share. A test that harms a server starts its own. */
export default async function setup({ provide }) {
  const source = await findSource();
  if (!source) {
    if (process.env.CI) throw new Error(`${LEFT_OUT} Under CI that is a failure.`);
    provide('servers', null);
    return () => console.warn(`\n${LEFT_OUT}\n`);
  }
  const [postgres, redis] = await Promise.all([startPostgres(source), startRedis(source)]);
  provide('servers', { source, postgresUrl: postgres.url, redisUrl: redis.url });
  return () => Promise.all([postgres.stop(), redis.stop()]);
}
