// Redis servers with a set-up of their own, from the installed program.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { asProgram, findProgram, freePort, redisCommand, serve } from './servers.js';

/** `lines` go into its configuration. With `password` the default user needs that, and `url` has it. */
export async function startRedisWith(lines, { password, isSentinel } = {}) {
  const port = await freePort();
  const url = `redis://${password ? `:${encodeURIComponent(password)}@` : ''}127.0.0.1:${port}`;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-redis-'));
  const file = path.join(folder, 'redis.conf');
  const login = password ? [`requirepass "${password}"`] : [];
  const data = isSentinel ? [] : ['save ""', 'repl-diskless-sync-delay 0'];
  fs.writeFileSync(file, ['bind 127.0.0.1', `port ${port}`, ...login, ...data, ...lines].join('\n'));
  const server = asProgram(
    folder,
    findProgram('redis-server'),
    [file, ...(isSentinel ? ['--sentinel'] : [])],
    'SIGKILL',
  );
  const command = (...words) => redisCommand(url, ...words);
  return { ...(await serve(url, () => command('ping'), server)), port, command };
}
