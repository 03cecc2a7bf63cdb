import fs from 'node:fs';
import path from 'node:path';
import { asProgram, findProgram, freePort, privateFolder, query, serve } from './servers.js';

export const hasPooler = findProgram('pgbouncer') !== undefined;

/** PgBouncer in front of the server at `postgresUrl`. `through(url)` gives a database's URL by way of it. */
export async function startPooler(postgresUrl, mode, settings = {}) {
  const [port, { hostname, port: serverPort, username }] = [await freePort(), new URL(postgresUrl)];
  const { folder, user } = privateFolder('pgbouncer');
  const all = { listen_addr: '127.0.0.1', listen_port: port, unix_socket_dir: '', auth_type: 'any', pool_mode: mode };
  const lines = Object.entries({ ...all, ...settings }).map(([name, value]) => `${name} = ${value}`);
  const file = path.join(folder, 'pgbouncer.ini');
  const databases = `[databases]\n* = host=${hostname} port=${serverPort} user=${username}`;
  fs.writeFileSync(file, `${databases}\n[pgbouncer]\n${lines.join('\n')}\n`);
  const through = (url) => Object.assign(new URL(url), { port }).href;
  const program = asProgram(folder, findProgram('pgbouncer'), [file], 'SIGKILL', user);
  return { ...(await serve(through(postgresUrl), () => query(through(postgresUrl), 'select 1'), program)), through };
}
