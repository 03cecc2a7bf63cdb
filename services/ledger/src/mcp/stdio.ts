import { once } from 'node:events';
import { Readable } from 'node:stream';
import type { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Backend } from './backend.ts';
import { withExactArguments } from './exact.ts';
import { createMcpServer } from './server.ts';
import { type ReadTools, watchTools } from './watch.ts';

export { type Backend, followRun } from './backend.ts';

/** Only a line feed ends a message. `readline` would also cut one at U+2028, which JSON may hold. */
async function* readMessages(input: AsyncIterable<string>): AsyncGenerator<string> {
  let open = '';
  for await (const piece of input) {
    const [first = '', ...others] = piece.split('\n');
    const lines = [open + first, ...others];
    open = lines.pop() ?? '';
    for (const line of lines) yield `${withExactArguments(line)}\n`;
  }
}

/** Serves MCP until standard input ends. `readTools` is asked again and again, and may pass where that would be costly. */
export async function serveOverStdio(backend: Backend, readTools: ReadTools): Promise<void> {
  const closing = new AbortController();
  let mcp: McpServer | undefined;
  await watchTools(readTools, () => mcp?.sendToolListChanged(), closing.signal);
  const messages = Readable.from(readMessages(process.stdin.setEncoding('utf8')), { objectMode: false });
  const create = (): McpServer => {
    mcp = createMcpServer(backend);
    return mcp;
  };
  const handle = serveStdio(create, { transport: new StdioServerTransport(messages) });
  await once(process.stdin, 'end');
  closing.abort();
  await handle.close();
}
