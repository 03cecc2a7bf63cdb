// Crawls a made-up shop in which 37 pages fail, shows which and why, mends the shop, and carries those 37 through the
// pricing and the load. The shop's own counts then show that nothing was done twice and nothing is missing.
// Usage: node examples/crawl.mjs [pages]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const PAGES = Math.max(37, Number(process.argv[2] ?? 2000));
const faults = new Map(Array.from({ length: 37 }, (_, n) => [Math.floor((n * PAGES) / 37), n % 3 === 2 ? 404 : 503]));
const priceOf = (number) => 1 + (number % 10);

// How often each page and each price has been served, and the table that the rows are loaded into.
const served = { pages: Array(PAGES).fill(0), prices: Array(PAGES).fill(0) };
const table = new Map();

const server = http.createServer(async (request, response) => {
  if (request.url === '/rows') {
    for (const { sku, price } of await json(request)) table.set(sku, price);
    return response.writeHead(204).end();
  }
  const [, kind, name] = request.url.split('/');
  const number = Number(name.replace('sku-', ''));
  if (faults.has(number)) return response.writeHead(faults.get(number)).end();
  served[kind][number] += 1;
  response.end(JSON.stringify(kind === 'pages' ? { sku: `sku-${number}` } : { price: priceOf(number) }));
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
const shop = `http://127.0.0.1:${server.address().port}`;
await stepwell(0, 'run', 'crawl', '--id', id, '--input', `shop=${shop}`, '--input', `pages=${PAGES}`);
await stepwell(0, 'items', id, '--state', 'dead', '--limit', '5');

console.error(`\nThe shop has ${table.size} of its ${PAGES} rows. Its pages are now mended.`);
faults.clear();
await stepwell(2, 'replay', id);
await stepwell(0, 'replay', id, '--onward', '--dry-run');
await stepwell(0, 'replay', id, '--onward');
server.close();

const counts = {
  'pages served exactly once': served.pages.filter((times) => times === 1).length,
  'rows priced exactly once': served.prices.filter((times) => times === 1).length,
  'rows loaded with their price': served.pages.filter((_, n) => table.get(`sku-${n}`) === priceOf(n)).length,
};
console.log("\nThe shop's own counts");
for (const [what, count] of Object.entries(counts)) console.log(`  ${count} of ${PAGES} ${what}`);
if (Object.values(counts).some((count) => count !== PAGES)) process.exitCode = 1;
