// Stepwell beside Restate, DBOS and BullMQ, on servers of its own. Usage: npm run bench [-- ROW…]
import os from 'node:os';
import { findSource, query, startPostgres, startRedis } from '../support/servers.js';
import { installPeers } from './contenders.js';
import { ROUNDS } from './figures.js';
import { IS_ISOLATED } from './restate.js';
import { ROWS } from './rows.js';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
const unknown = chosen.find((name) => !Object.hasOwn(ROWS, name));
// A container's port cannot be reached from inside a network namespace.
const source = IS_ISOLATED ? 'programs' : await findSource();
if (unknown || !source) {
  const rows = Object.keys(ROWS).join(', ');
  console.error(
    unknown
      ? `There is no row "${unknown}": choose from ${rows}.`
      : 'This needs Docker, or Postgres and Redis installed.',
  );
  process.exit(2);
}

if (!IS_ISOLATED) await installPeers();
const [postgres, redis] = await Promise.all([startPostgres(source), startRedis(source)]);
try {
  const settings = "select current_setting('server_version') as version, current_setting('fsync') as fsync";
  const [{ version, fsync }] = await query(postgres.url, settings);
  const machine = `${os.availableParallelism()} ${os.arch()} cores, Node ${process.version}, Postgres ${version} with fsync ${fsync}`;
  if (!IS_ISOLATED) console.log(`${machine}\nMedians of ${ROUNDS}, turn about (least–most)`);
  for (const name of chosen) await ROWS[name]({ postgresUrl: postgres.url, redisUrl: redis.url });
} finally {
  await Promise.all([postgres.stop(), redis.stop()]);
}
