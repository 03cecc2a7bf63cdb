import { once } from 'node:events';
import net from 'node:net';
import pg from 'pg';
import { expect, test } from 'vitest';
import { isCutOff } from '../src/user/doubt.ts';

test("a database client's lost connection is in doubt, and a refused one is not", async () => {
  const server = net.createServer((socket) => socket.once('data', () => socket.end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const failure = () => new pg.Client({ host: '127.0.0.1', port, user: 'a' }).connect().catch((error) => error);
  const lost = await failure();
  await once(server.close(), 'close');
  expect([isCutOff(lost), isCutOff(await failure())]).toEqual([true, false]);
});
