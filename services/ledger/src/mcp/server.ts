import { randomUUID } from 'node:crypto';
import {
  fromJsonSchema,
  type Tool as Listed,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { hasRole, requireRole } from '@stepwell/app';
import { OPERATIONS, type ToolView } from '@stepwell/contract';
import { checkContainers, TooManyContainers, withSuggestion } from '@stepwell/expressions';
import { unlessRejected } from '@stepwell/sdk/errors';
import { RawJson, stringifyExact } from '@stepwell/sdk/json';
import { LRUCache } from 'lru-cache';
import { version } from '../../../../package.json';
import type { Backend } from './backend.ts';
import { BUILT_IN } from './built-in.ts';
import { argumentsJsonOf } from './exact.ts';
import { MAX_WAIT_SECONDS, outcomeOf, type Reply, type Tool } from './tool.ts';

const INSTRUCTIONS =
  'Stepwell runs durable workflows. A run that has not ended when a call returns goes on: ' +
  'stepwell_inspect and stepwell_explain take its id.';

/** Each has a validator of its own, because a shared one answers for an `$id` with the first schema that had it. */
const schemas = new LRUCache<string, Tool['schema']>({
  max: 1000,
  memoMethod: (json) => fromJsonSchema(JSON.parse(json), new AjvJsonSchemaValidator()),
});

/** A schema that cannot be compiled passes no arguments, and says why. */
function schemaOf({ name, inputSchema, isSchemaOfWorkflow }: ToolView): Tool['schema'] {
  // The workflow checks its own inputs, with all their digits.
  if (isSchemaOfWorkflow) return schemas.memo('{}');
  try {
    return schemas.memo(JSON.stringify(inputSchema));
  } catch (error) {
    const message = `The inputSchema of ${name} in tools.json cannot be used: ${(error as Error).message}`;
    const standard = schemas.memo('{}')['~standard'];
    return { '~standard': { ...standard, validate: () => ({ issues: [{ message }] }) } };
  }
}

/** A tool of tools.json answers with its result alone. */
function declared(view: ToolView): Tool {
  const { name, description } = view;
  return {
    name,
    description,
    role: OPERATIONS['tools.start'].role,
    get schema() {
      return schemaOf(view);
    },
    async call(backend, _, signal, inputsJson) {
      const start = { tool: name, id: randomUUID(), inputs: new RawJson(inputsJson) };
      await backend.use((client) => client.json('tools.start', start).catch(unlessRejected));
      const outcome = await outcomeOf(backend, start.id, MAX_WAIT_SECONDS, signal);
      if (!outcome.isCompleted) return outcome;
      const output = await backend.use((client) => client.json('runs.output', { run: start.id }));
      return { text: output.startsWith('"') ? JSON.parse(output) : output };
    },
  };
}

const readOwn = async ({ use }: Backend): Promise<readonly ToolView[]> =>
  (await use((client) => client.call('tools.list', {}))).data;

async function listTools(backend: Backend): Promise<Listed[]> {
  const builtIn = BUILT_IN.filter(({ role }) => hasRole(backend.role, role)).map(
    ({ name, description, role, schema }) => ({
      name,
      description,
      inputSchema: schema['~standard'].jsonSchema.input({ target: 'draft-2020-12' }),
      annotations: { readOnlyHint: role === 'read' },
    }),
  );
  const own = hasRole(backend.role, OPERATIONS['tools.start'].role) ? await readOwn(backend) : [];
  return [
    ...builtIn,
    // The protocol's library writes plain JSON, so a long number in a schema is shown rounded.
    ...own.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: JSON.parse(stringifyExact(inputSchema)),
    })),
  ] as Listed[];
}

async function findTool(backend: Backend, wanted: string): Promise<Tool> {
  const builtIn = BUILT_IN.find(({ name }) => name === wanted);
  const all = builtIn ? BUILT_IN : [...BUILT_IN, ...(await readOwn(backend)).map(declared)];
  const found = all.find(({ name }) => name === wanted);
  if (found) return found;
  const names = all.map(({ name }) => name);
  throw new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    withSuggestion(`There is no tool "${wanted}"`, wanted, names),
  );
}

async function callTool(backend: Backend, tool: Tool, json: string, signal: AbortSignal): Promise<Reply> {
  const refuse = (text: string): Reply => ({ text, isError: true });
  try {
    requireRole(backend, tool.role, tool.name);
    checkContainers(json);
    const checked = await tool.schema['~standard'].validate(JSON.parse(json));
    if (!checked.issues) return await tool.call(backend, checked.value, signal, json);
    return refuse(
      checked.issues.map(({ path, message }) => (path?.length ? `${path.join('.')}: ${message}` : message)).join('\n'),
    );
  } catch (error) {
    return refuse(error instanceof TooManyContainers ? error.message : backend.explain(error));
  }
}

/** The tools are looked up at each request, so they follow a switch or an edit that anyone makes. */
export function createMcpServer(backend: Backend): McpServer {
  const mcp = new McpServer({ name: 'stepwell', version }, { instructions: INSTRUCTIONS });
  const { server } = mcp;
  server.registerCapabilities({ tools: { listChanged: true } });
  server.setRequestHandler('tools/list', async () => ({ tools: await listTools(backend) }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const tool = await findTool(backend, params.name);
    const { text, isError = false } = await callTool(backend, tool, argumentsJsonOf(params), mcpReq.signal);
    return { content: [{ type: 'text', text }], isError };
  });
  return mcp;
}
