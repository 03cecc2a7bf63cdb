// Serves a slow, unreliable API of made-up weather stations, and runs workflows/survey.yaml against it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const STATIONS = Array.from({ length: 120 }, (_, index) => `station-${index}`);
const asked = new Set();

const server = http.createServer(async (request, response) => {
  if (request.url === '/stations') return response.end(JSON.stringify(STATIONS));
  const index = STATIONS.indexOf(request.url.replace('/stations/', ''));
  if (index < 0) return response.writeHead(404).end();
  await sleep(100 + (index % 5) * 60);
  // Every seventeenth station fails the first time that it is asked.
  const isDown = index % 17 === 3 && !asked.has(index);
  asked.add(index);
  if (isDown) return response.writeHead(503).end();
  response.end(JSON.stringify({ station: STATIONS[index], celsius: 9 + ((index * 59) % 121) / 10 }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const api = `http://127.0.0.1:${server.address().port}`;
const command = ['run', 'survey', '--input', `api=${api}`];
console.error(`$ cd examples && stepwell ${command.join(' ')}`);

// Ctrl-C reaches the run too, which needs this server until it has ended.
process.on('SIGINT', () => {});
const stepwell = spawn(process.execPath, [near('../dist/stepwell.js'), ...command], {
  cwd: near('.'),
  stdio: 'inherit',
});
const [code] = await once(stepwell, 'exit');
if (code === 0) console.error('\nTo look back at it: cd examples && npx stepwell runs');
process.exit(code ?? 1);
