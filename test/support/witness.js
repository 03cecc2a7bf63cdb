import { once } from 'node:events';
import http from 'node:http';

/**
 * The world outside the engine: a server that records what steps really did.
 *   /KEY             answers KEY
 *   ?numbered=1      answers KEY and how many requests for it came before
 *   ?fails=N         answers 503 to the first N requests for that key
 *   ?status=N        answers with that status
 *   ?retryAfter=N    adds that header to a failure
 *   ?hold=GATE       answers once the test opens that gate, or answers the request itself
 * A key that is in `broken` gets 503.
 */
export async function startWitness() {
  const requests = [];
  const opened = new Set();
  const byKey = new Map();
  const witness = {
    requests,
    peak: 0,
    broken: new Set(),
    count: (key) => byKey.get(key)?.length ?? 0,
    of: (key) => byKey.get(key) ?? [],
    keys: () => requests.map(({ key }) => key),
    held: () => requests.filter(({ isOpen }) => isOpen),
    open(gate) {
      opened.add(gate);
      for (const request of witness.held()) if (request.gate === gate) request.answer();
    },
  };

  let inFlight = 0;
  const server = http.createServer((incoming, response) => {
    const url = new URL(incoming.url, 'http://witness');
    const key = decodeURIComponent(url.pathname.slice(1));
    const { fails = 0, status = 200, hold, retryAfter, numbered } = Object.fromEntries(url.searchParams);
    const isFailing = witness.count(key) < Number(fails) || witness.broken.has(key);
    const text = numbered ? `${key}${witness.count(key)}` : key;
    const end = () => {
      if (request.isOpen) inFlight -= 1;
      request.isOpen = false;
    };
    const request = {
      key,
      gate: hold,
      at: Date.now(),
      idempotencyKey: incoming.headers['idempotency-key'],
      authorization: incoming.headers.authorization,
      traceparent: incoming.headers.traceparent,
      isOpen: true,
      answer(body = text, code = isFailing ? 503 : Number(status)) {
        end();
        response.writeHead(code, retryAfter && code >= 400 ? { 'retry-after': retryAfter } : {}).end(body);
      },
    };
    requests.push(request);
    byKey.set(key, [...witness.of(key), request]);
    witness.peak = Math.max(witness.peak, ++inFlight);
    response.on('close', end);
    if (!hold || opened.has(hold)) request.answer();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  witness.url = `http://127.0.0.1:${server.address().port}`;
  witness.close = () => server.close().closeAllConnections();
  return witness;
}
