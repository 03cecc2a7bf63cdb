import fs from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import { FIRST_PAGE } from './landing.ts';

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((rule) => `${rule} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
};

const FILES = [
  ['/console/*', 'index.html', 'text/html; charset=utf-8'],
  ['/console/assets/main.js', 'main.js', 'text/javascript; charset=utf-8'],
  ['/console/assets/style.css', 'style.css', 'text/css; charset=utf-8'],
  ['/console/assets/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** Serves the console's files, which hold no data and so need no token. They are read once, and outlast an upgrade on disk. */
export async function addConsole(app: FastifyInstance): Promise<void> {
  for (const url of ['/', '/console']) app.get(url, (_, reply) => reply.redirect(FIRST_PAGE, 303));
  for (const [url, name, type] of FILES) {
    const content = await fs.readFile(new URL(`console/${name}`, import.meta.url));
    app.get(url, (_, reply) => reply.headers(HEADERS).type(type).send(content));
  }
}
