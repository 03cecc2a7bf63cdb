import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import { Client } from '@stepwell/app';
import type { Engine } from '@stepwell/engine';
import { checkContainers } from '@stepwell/expressions';
import type { Workspace } from '@stepwell/workspace';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '../auth.ts';
import { toProblem } from '../problem.ts';
import { type Backend, followRun } from './backend.ts';
import { withExactArguments } from './exact.ts';
import { createMcpServer } from './server.ts';
import { watchTools } from './watch.ts';

/** MCP over streamable HTTP. It keeps no session, so any ledger service of a fleet can answer any request. */
export class McpEndpoint {
  readonly #handler: McpHttpHandler;
  readonly #closing = new AbortController();

  constructor(engine: Engine, workspace: Workspace) {
    const client = new Client(engine);
    const backendFor = ({ name, role }: Caller): Backend => ({
      role,
      workspace,
      newAsker: () => ({ actor: name, id: randomUUID() }),
      use: (work) => work(client),
      follow: (id, signal) => followRun(client, id, AbortSignal.any([signal, this.#closing.signal])),
      explain(error) {
        const problem = toProblem(error, 0);
        if (!problem) engine.log('error', `An MCP call failed: ${(error as Error).stack}`);
        return problem?.message ?? "The call failed; the service's log says why.";
      },
    });
    this.#handler = createMcpHandler(({ authInfo }) => createMcpServer(backendFor(authInfo?.extra?.caller as Caller)), {
      maxRequestBodySize: engine.limits.valueBytes + engine.limits.fileBytes,
    });
    void watchTools(
      () => client.layers.tools(),
      () => this.#handler.notify.toolsChanged(),
      this.#closing.signal,
    );
  }

  async answer(caller: Caller, { method, headers, body }: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const json = body === undefined ? undefined : String(body);
    checkContainers(json ?? '');
    const leaving = new AbortController();
    reply.raw.once('close', () => leaving.abort());
    const request = new Request('http://stepwell/mcp', {
      method,
      headers: Object.entries(headers).flatMap(([name, value]) =>
        name === 'content-length' ? [] : [[name, String(value)]],
      ),
      body: json && withExactArguments(json),
      signal: leaving.signal,
    });
    const authInfo = { token: '', clientId: caller.name, scopes: [caller.role], extra: { caller } };
    const response = await this.#handler.fetch(request, { authInfo });
    // A connection that was kept alive would hold up a service that is stopping.
    return reply
      .code(response.status)
      .headers({ ...Object.fromEntries(response.headers), connection: 'close' })
      .send(response.body ? Readable.fromWeb(response.body) : undefined);
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#handler.close();
  }
}
