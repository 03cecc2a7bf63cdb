import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

const agent = new http.Agent({ keepAlive: true });

/** Tells the witness of this execution, and gives the token that it hands out for it. */
export async function step(args, { signal, idempotencyKey, run }) {
  const { CHAOS_WITNESS, CHAOS_WORKER } = process.env;
  const facts = { run: run.id, ...args, own: run.id, key: idempotencyKey, worker: CHAOS_WORKER, began: Date.now() };
  const request = http.get(`${CHAOS_WITNESS}/?${new URLSearchParams(facts)}`, { agent, signal });
  const [response] = await once(request, 'response');
  const token = await text(response);
  if (response.statusCode !== 200) throw new Error(`the witness answered ${response.statusCode}`);
  // Stopping here, with the result in hand, makes it arrive late. A signal from outside would mostly abort the step instead.
  if (response.headers.freeze) process.kill(process.pid, 'SIGSTOP');
  return token;
}
