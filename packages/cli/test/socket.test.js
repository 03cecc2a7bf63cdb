import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { Client } from '@stepwell/sdk/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { askSocket, HolderGone, overSocket, serveSocket } from '../src/connection/socket.ts';

const REFUSAL = /^Another version of Stepwell holds .*, so nothing was done/;

const clientOf = (folder) => new Client(overSocket(folder, { name: 'user' }));

function newFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-test-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return [folder, path.join(folder, 'socket')];
}

test('a command names no method that a holder of the released version knows', async () => {
  const [folder, socketPath] = newFolder();
  const released = http.createServer(({ url }, response) =>
    response.end(JSON.stringify(['/holder', '/replay'].includes(url) ? { result: 'done' } : { error: {} })),
  );
  await once(released.listen(socketPath), 'listening');
  onTestFinished(() => released.close());
  expect(await askSocket(folder)).toBe('done');
  await expect(clientOf(folder).call('runs.replay', { run: 'r' })).rejects.toThrow(REFUSAL);
});

test('a holder does nothing for a command of the released version', async () => {
  const [[folder, socketPath], calls] = [newFolder(), []];
  onTestFinished(
    await serveSocket(
      folder,
      {},
      () =>
        async ({ operation }) =>
          String(calls.push(operation)),
    ),
  );
  const [response] = await once(http.request({ socketPath, path: '/replay', method: 'POST' }).end('[]'), 'response');
  expect((await json(response)).error.message).toMatch(REFUSAL);
  await clientOf(folder).call('queues.list', {});
  expect(calls).toEqual(['queues.list']);
});

test('a call whose holder dies can be made again, unless it could then act twice', async () => {
  const [folder, socketPath] = newFolder();
  const dying = http.createServer((request, response) => request.resume().on('end', () => response.destroy()));
  await once(dying.listen(socketPath), 'listening');
  onTestFinished(() => dying.close());
  await expect(clientOf(folder).call('runs.cancel', { run: 'r' })).rejects.toThrow(HolderGone);
  await expect(clientOf(folder).call('queues.clear', { queue: 'q' })).rejects.toThrow('may have been done');
});

test('any call can be made again where the holder has not taken it up', async () => {
  const [folder, socketPath] = newFolder();
  const clear = () => clientOf(folder).call('queues.clear', { queue: 'q' });
  await expect(clear()).rejects.toThrow(HolderGone);
  const leaving = net.createServer((socket) => socket.once('data', () => socket.destroy()));
  await once(leaving.listen(socketPath), 'listening');
  onTestFinished(() => leaving.close());
  await expect(clear()).rejects.toThrow(HolderGone);
});

test('a holder that stops first answers a call that could not be made again', async () => {
  const [folder] = newFolder();
  const stop = await serveSocket(folder, {}, () => async () => {
    stop();
    await setImmediate();
    return '{"count":1}';
  });
  expect(await clientOf(folder).call('queues.clear', { queue: 'q' })).toEqual({ count: 1 });
  expect(await clientOf(folder).call('queues.list', {}).catch(String)).toContain('has gone');
});

test('a holder does not wait for ever for a command that has been suspended', async () => {
  const [folder, socketPath] = newFolder();
  const stop = await serveSocket(folder, {}, () => async () => '{}');
  const [{ headers }] = await once(http.request({ socketPath, path: '/holder' }).end(), 'response');
  const envelope = encodeURIComponent(JSON.stringify({ operation: 'queues.clear' }));
  const suspended = http.request({
    ...{ socketPath, path: headers['stepwell-version'], method: 'POST' },
    headers: { expect: '100-continue', 'stepwell-request': envelope },
  });
  await once(suspended, 'continue');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const [stopped, cut] = [stop(), once(suspended, 'error')];
  vi.runAllTimers();
  await stopped;
  expect(await cut).toMatchObject([{ code: 'ECONNRESET' }]);
});
