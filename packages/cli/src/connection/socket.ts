// How a command reaches the process that holds the data folder: HTTP over a Unix socket.

import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import type { Incoming } from '@stepwell/app';
import { ROUTES } from '@stepwell/contract/routes';
import type { Request, Transport } from '@stepwell/sdk/client';
import { MayHaveBeenDone, StepwellError } from '@stepwell/sdk/errors';
import { SCHEMA_VERSION } from '@stepwell/store';
import { version } from '../../../../package.json';
import { say } from '../output/terminal.ts';

const SOCKET = 'socket';
/** The least that Linux and macOS allow for a socket's path. */
const MAX_PATH_BYTES = 103;
const PATIENCE_MS = 5000;
/** The one path that every version answers. */
const WHO_HOLDS = '/holder';
/** Another version could misread a request, so it finds nothing under this path. */
const VERSION = `/${version}-${SCHEMA_VERSION}`;
/** Holds all of a request but its body, which can then be a stream. */
const ENVELOPE = 'stepwell-request';

/** Nobody answers on the socket: its holder has gone, or is not ready yet. */
export class HolderGone extends Error {
  override readonly name = 'StoreError';

  constructor(cause: unknown) {
    super('The process that held the data folder has gone.', { cause });
  }
}

/** Whom a command acts for. */
export interface User {
  readonly name: string;
  readonly token?: string;
}

function otherVersion(holderDir: string): Error {
  const message = `Another version of Stepwell holds ${path.dirname(holderDir)}, so nothing was done. Stop that process, and try again.`;
  return Object.assign(new Error(message), { name: 'StoreError' });
}

/** Answers other commands for as long as this process holds the folder. Gives the function that stops it. */
export async function serveSocket(
  holderDir: string,
  holder: object,
  transportFor: (user: User) => Transport<Incoming['body']>,
): Promise<() => Promise<void>> {
  /** Answers that stopping waits for, since their commands could not ask again. */
  const owed = new Set<Promise<unknown>>();
  const answer = async (incoming: http.IncomingMessage): ReturnType<Transport> => {
    if (incoming.url === WHO_HOLDS) return JSON.stringify({ result: holder });
    if (incoming.url !== VERSION) throw otherVersion(holderDir);
    const { user, ...request }: Incoming & { user: User } = JSON.parse(
      decodeURIComponent(String(incoming.headers[ENVELOPE])),
    );
    const isStream = ROUTES[request.operation].body === 'stream';
    return transportFor(user)({
      ...request,
      body: isStream ? incoming.iterator({ destroyOnReturn: false }) : await text(incoming),
    });
  };
  const server = http.createServer({ requestTimeout: 0, maxHeaderSize: 2 ** 22 }, async (incoming, response) => {
    response.setHeader('stepwell-version', VERSION);
    if (incoming.headers.expect) {
      const answered: Promise<unknown> = once(response, 'close').finally(() => owed.delete(answered));
      owed.add(answered);
    }
    const body = await answer(incoming).catch(async ({ name, message, status, code, run, path, syscall, errno }) => {
      // The command reads the answer only once it has sent all of its body.
      await finished(incoming.resume()).catch(() => {});
      response.statusCode = 500;
      return JSON.stringify({ error: { name, message, status, code, run, path, syscall, errno } });
    });
    // A failure breaks the connection, which is how the command learns of it.
    await pipeline(typeof body === 'string' ? [body] : body, response).catch(() => {});
  });
  fs.rmSync(path.join(holderDir, SOCKET), { force: true });
  await withSocketPath(holderDir, (socketPath) => once(server.listen(socketPath), 'listening'));
  return async () => {
    server.close();
    // A command that has been suspended would never finish its request.
    const impatience = setTimeout(() => server.closeAllConnections(), PATIENCE_MS);
    while (owed.size > 0) await Promise.allSettled(owed);
    clearTimeout(impatience);
    server.closeAllConnections();
  };
}

async function* piecesOf(response: http.IncomingMessage): AsyncGenerator<Uint8Array> {
  try {
    yield* response;
  } catch (cause) {
    throw new HolderGone(cause);
  }
}

/** With `onSent`, the body waits until the holder has taken the request up. Before that, nothing has been done. */
function post(
  holderDir: string,
  options: { path: string; headers?: http.OutgoingHttpHeaders },
  body: Request['body'] = '',
  onSent?: () => void,
): Promise<http.IncomingMessage> {
  const notice = `The process that holds ${path.dirname(holderDir)} does not answer: it may be busy, or suspended. Waiting for it.`;
  const impatience = setTimeout(say, PATIENCE_MS, notice);
  return withSocketPath(holderDir, (socketPath) => {
    const headers = { ...options.headers, ...(onSent && { expect: '100-continue' }) };
    const request = http.request({ ...options, headers, socketPath, method: 'POST', agent: false });
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', (cause) => reject(new HolderGone(cause)));
      if (onSent) return void request.on('continue', onSent).on('continue', () => request.end(body));
      if (typeof body === 'string') return void request.end(body);
      const bytes = Readable.from(typeof body === 'function' ? body() : body.stream());
      // A file that cannot be read is this command's own failure, and no reason to look for another holder.
      bytes.on('error', reject).on('error', () => request.destroy());
      bytes.pipe(request).on('close', () => bytes.destroy());
    });
  }).finally(() => clearTimeout(impatience));
}

/** What the holder says of itself. */
export async function askSocket(holderDir: string): Promise<unknown> {
  return JSON.parse(await text(piecesOf(await post(holderDir, { path: WHO_HOLDS }, '[]')))).result;
}

/** Throws a HolderGone only where the call can be made again. */
export function overSocket(holderDir: string, user: User): Transport {
  const send = async ({ body, signal: _, ...request }: Request, onSent?: () => void): ReturnType<Transport> => {
    const headers = { [ENVELOPE]: encodeURIComponent(JSON.stringify({ ...request, user })) };
    const response = await post(holderDir, { path: VERSION, headers }, body, onSent);
    if (response.headers['stepwell-version'] !== VERSION) throw otherVersion(holderDir);
    if (response.statusCode === 200)
      return ROUTES[request.operation].givesJson ? text(piecesOf(response)) : piecesOf(response);
    const { message, ...error } = JSON.parse(await text(piecesOf(response))).error;
    if (error.name === 'StepwellError')
      throw new StepwellError(message, error.status, error.code, undefined, error.run);
    throw Object.assign(new Error(message), error);
  };
  return async (request) => {
    if (!ROUTES[request.operation].isSentOnce) return send(request);
    let isSent = false;
    return send(request, () => {
      isSent = true;
    }).catch((error) => {
      if (!isSent || !(error instanceof HolderGone)) throw error;
      throw new MayHaveBeenDone(request.operation, { message: error.message, status: 0, code: 'unreachable' });
    });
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
