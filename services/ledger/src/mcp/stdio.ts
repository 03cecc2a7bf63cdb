import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Backend } from './backend.ts';
import { withExactArguments } from './exact.ts';
import { createMcpServer } from './server.ts';
import { type ReadTools, watchTools } from './watch.ts';

export { type Backend, followRun, type Ledger } from './backend.ts';

/** Serves MCP until standard input ends. `readTools` is asked again and again, and may pass where that would be costly. */
export async function serveOverStdio(backend: Backend, readTools: ReadTools): Promise<void> {
  const closing = new AbortController();
  let mcp: McpServer | undefined;
  await watchTools(readTools, () => mcp?.sendToolListChanged(), closing.signal);
  const messages = new PassThrough();
  createInterface({ input: process.stdin })
    .on('line', (line) => messages.write(`${withExactArguments(line)}\n`))
    .on('close', () => messages.end());
  const create = (): McpServer => {
    mcp = createMcpServer(backend);
    return mcp;
  };
  const handle = serveStdio(create, { transport: new StdioServerTransport(messages) });
  await once(process.stdin, 'end');
  closing.abort();
  await handle.close();
}
