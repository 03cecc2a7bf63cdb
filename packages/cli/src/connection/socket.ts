import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json, text } from 'node:stream/consumers';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import { SCHEMA_VERSION } from '@stepwell/store';
import { version } from '../../../../package.json';
import { say } from '../output/terminal.ts';
import type { Call } from './client.ts';

const SOCKET = 'socket';
/** The least that Linux and macOS allow for a socket's path. */
const MAX_PATH_BYTES = 103;
const PATIENCE_MS = 5000;

/** Nobody answers on the socket: its holder has gone, or is not ready yet. */
export class HolderGone extends Error {}

/** The one call that every version answers. */
export const WHO_HOLDS = 'holder';

/** Another version would misread a call's arguments, so it finds no method under this path. */
const VERSION = `${version}-${SCHEMA_VERSION}`;
const pathOf = (method: string): string => (method === WHO_HOLDS ? `/${method}` : `/${VERSION}/${method}`);

type Reply = { version?: string; result?: unknown; error?: { message: string; name: string } };

function otherVersion(holderDir: string): Error {
  const message = `Another version of Stepwell holds ${path.dirname(holderDir)}, so nothing was done. Stop that process, and try again.`;
  return Object.assign(new Error(message), { name: 'StoreError' });
}

/** Answers other commands for as long as this process holds the folder. Gives the function that stops it. */
export async function serveSocket(holderDir: string, call: Call): Promise<() => void> {
  const server = http.createServer({ requestTimeout: 0 }, async (request, response) => {
    const method = request.url?.split('/').at(-1) ?? '';
    const reply: Reply = await json(request)
      .then((args) =>
        request.url === pathOf(method) ? call(method, args as unknown[]) : Promise.reject(otherVersion(holderDir)),
      )
      .then(
        (result) => ({ result }),
        (error) => ({ error: { message: error.message, name: error.name } }),
      );
    response.end(stringifyExact({ ...reply, version: VERSION }));
  });
  fs.rmSync(path.join(holderDir, SOCKET), { force: true });
  await withSocketPath(holderDir, (socketPath) => once(server.listen(socketPath), 'listening'));
  return () => {
    server.close();
    server.closeAllConnections();
  };
}

export function callSocket(holderDir: string): Call {
  return async (method, args) => {
    const notice = `The process that holds ${path.dirname(holderDir)} does not answer: it may be busy, or suspended. Waiting for it.`;
    const impatience = setTimeout(say, PATIENCE_MS, notice);
    const {
      version: theirs,
      result,
      error,
    } = await withSocketPath(holderDir, async (socketPath) => {
      try {
        const request = http.request({ socketPath, path: pathOf(method), method: 'POST', agent: false });
        // An error after the response has begun reaches the reading of its body.
        const [response] = await once(request.on('error', () => {}).end(JSON.stringify(args)), 'response');
        return parseExact<Reply>(await text(response));
      } catch (cause) {
        throw new HolderGone('the process that held the data folder has gone', { cause });
      } finally {
        clearTimeout(impatience);
      }
    });
    if (theirs !== VERSION && method !== WHO_HOLDS) throw otherVersion(holderDir);
    if (error) throw Object.assign(new Error(error.message), { name: error.name });
    return result;
  };
}

/** A deep folder is reached through a short link. */
async function withSocketPath<T>(holderDir: string, use: (socketPath: string) => Promise<T>): Promise<T> {
  const direct = path.join(holderDir, SOCKET);
  if (Buffer.byteLength(direct) <= MAX_PATH_BYTES) return use(direct);
  const shortcut = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-'));
  try {
    fs.symlinkSync(holderDir, path.join(shortcut, 'to'));
    return await use(path.join(shortcut, 'to', SOCKET));
  } finally {
    fs.rmSync(shortcut, { recursive: true });
  }
}
