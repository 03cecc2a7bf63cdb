import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { DEFAULT_LIMITS, fromPlain, toPlain } from '@stepwell/expressions';
import { afterAll } from 'vitest';
import { MemoryStore, Registry, Secrets } from '../src/index.ts';

export const FILES = new MemoryStore();

/** What a worker gives an action. `secret` is masked, and `more` replaces any of the rest. */
export function contextFor(registry, { secret, ...more } = {}) {
  const secrets = new Secrets({ secrets: [] }, registry.vault);
  if (secret) secrets.alsoMask([secret]);
  return {
    signal: new AbortController().signal,
    idempotencyKey: 'key-1',
    attempt: 1,
    run: { id: 'run-1', workflow: 'flow' },
    limits: DEFAULT_LIMITS,
    secrets,
    files: FILES,
    progress: { async read() {}, async write() {} },
    stopClock() {},
    log() {},
    ...more,
  };
}

/** A temporary workspace, and two ways to call its actions. */
export function workbench() {
  const workspace = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-actions-')));
  afterAll(() => fs.rmSync(workspace, { recursive: true }));
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(workspace, name)), { recursive: true });
    fs.writeFileSync(path.join(workspace, name), text, { mode: 0o755 });
  };
  const usual = new Registry({ workspace });

  /** Gives or throws what the action itself does. */
  const callBare = async (name, args, more) =>
    toPlain((await (await usual.find(name)).run(fromPlain(args), contextFor(usual, more))).value);

  /** As a worker with these settings does it, masking included. */
  const call = async (name, args, settings, more) => {
    const registry = new Registry({ workspace, dataDir: path.join(workspace, 'data'), ...settings });
    const logs = [];
    const log = (message, level = 'info') => logs.push(`${level}: ${secrets.masker.text(message)}`);
    const context = contextFor(registry, { log, ...more });
    const { secrets } = context;
    try {
      const { value } = await (await registry.find(name)).run(fromPlain(args), context);
      return { value, result: toPlain(secrets.results.hide(value)), logs };
    } catch (error) {
      return { error: { code: error.code, ...error.failure, message: secrets.masker.text(error.message) }, logs };
    }
  };
  return { workspace, write, call, callBare };
}

export const failure = (promise) =>
  promise.then(
    () => 'no failure',
    (error) => ({ ...error.failure, fallback: error.fallback && toPlain(error.fallback) }),
  );

/** `answer` gets each request with its JSON body, and gives `[status, body, headers]`. */
export async function jsonServer(answer) {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    const request = { url: incoming.url, headers: incoming.headers, body: await json(incoming) };
    requests.push(request);
    const [status, body, headers] = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
