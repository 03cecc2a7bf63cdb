import { Readable } from 'node:stream';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import { type Caller, type Installation, inProcess } from '@stepwell/app';
import { checkContainers } from '@stepwell/expressions';
import { Client } from '@stepwell/sdk/client';
import { StepwellError } from '@stepwell/sdk/errors';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { explain } from '../problem.ts';
import { type Backend, followRun } from './backend.ts';
import { withExactArguments } from './exact.ts';
import { createMcpServer } from './server.ts';
import { watchTools } from './watch.ts';

/** MCP over streamable HTTP. It keeps no session, so any service of a fleet can answer any request. */
export class McpEndpoint {
  readonly #handler: McpHttpHandler;
  readonly #closing = new AbortController();

  constructor(installation: Installation) {
    const { engine, workspace } = installation;
    const clientFor = (caller: Caller): Client => new Client(inProcess(installation, caller));
    const backendFor = (caller: Caller): Backend => ({
      role: caller.role,
      workspace,
      use: (work) => work(clientFor(caller)),
      follow: (id, signal) => followRun(clientFor(caller), id, AbortSignal.any([signal, this.#closing.signal])),
      explain: (error) => (error instanceof StepwellError ? error : explain(engine, error)).message,
    });
    this.#handler = createMcpHandler(({ authInfo }) => createMcpServer(backendFor(authInfo?.extra?.caller as Caller)), {
      maxRequestBodySize: engine.limits.valueBytes + engine.limits.fileBytes,
    });
    void watchTools(
      () => clientFor({ name: 'admin', role: 'read' }).json('tools.list', {}),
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
