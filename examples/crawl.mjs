// Crawls a made-up shop in which 37 pages fail, shows which and why, mends the shop, and runs those 37 alone.
// Usage: node examples/crawl.mjs [pages]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { fileURLToPath } from 'node:url';

const PAGES = Math.max(37, Number(process.argv[2] ?? 2000));
const faults = new Map(
  Array.from({ length: 37 }, (_, n) => [Math.floor((n * PAGES) / 37), n % 3 === 2 ? 'empty' : 'down']),
);
let requests = 0;

const server = http.createServer((request, response) => {
  const number = Number(request.url.replace('/pages/', ''));
  requests += 1;
  if (faults.get(number) === 'down') return response.writeHead(503).end();
  response.end(faults.has(number) ? '' : JSON.stringify({ price: 1 + (number % 10) }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
async function stepwell(expected, ...command) {
  console.error(`\n$ stepwell ${command.join(' ')}`);
  const child = spawn(process.execPath, [near('../dist/stepwell.js'), ...command], {
    cwd: near('.'),
    stdio: 'inherit',
  });
  const [code] = await once(child, 'exit');
  if (code !== expected) process.exit(code || 1);
}

const id = `crawl-${Date.now().toString(36)}`;
await stepwell(
  1,
  'run',
  'crawl',
  '--id',
  id,
  '--input',
  `shop=http://127.0.0.1:${server.address().port}`,
  '--input',
  `pages=${PAGES}`,
);
await stepwell(0, 'items', id, '--state', 'dead', '--limit', '5');

console.error('\nThe shop is mended. Its empty pages failed at "parse", so they have to be fetched again too.');
faults.clear();
requests = 0;
await stepwell(0, 'replay', id, '--rewind', 'fetch');
console.error(`\nThe replay asked the shop for ${requests} of its ${PAGES} pages.`);
server.close();
