import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

/**
 * A server that gives back what it gets, and records it.
 *   /echo           answers with the request's body and type
 *   /page           answers JSON whose `next` is a link that repeats the query, written as PHP writes it
 *   /zeros?mib=N    answers N MiB, of which no two are alike
 *   /digest         answers the SHA-256 of the body, which it does not keep
 *   /away?to=URL    redirects, keeping the body
 */
export async function startMirror() {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const { pathname, search, searchParams: query } = new URL(request.url, 'http://mirror');
    const hash = createHash('sha256');
    if (pathname === '/digest')
      return pipeline(request, hash).then(
        () => response.end(hash.digest('hex')),
        () => {},
      );
    const body = await buffer(request);
    requests.push({ pathname, query: Object.fromEntries(query), body });
    if (pathname === '/away') return response.writeHead(307, { location: query.get('to') }).end();
    if (pathname === '/page') {
      const page = { next: `${url}/page${search}&more=1`, key: query.get('key') };
      return response.end(JSON.stringify(page).replaceAll('/', '\\/'));
    }
    response.writeHead(200, { 'content-type': request.headers['content-type'] ?? 'application/octet-stream' });
    if (pathname !== '/zeros') return response.end(body);
    function* pieces() {
      for (let at = 0; at < Number(query.get('mib')); at += 1) yield Buffer.alloc(2 ** 20, `${at} `);
    }
    await pipeline(pieces, response).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, requests, close: () => server.close().closeAllConnections() };
}
