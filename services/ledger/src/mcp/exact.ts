// The MCP library reads a message with JSON.parse, which rounds long numbers. So a call carries its arguments past that as text.
import { encode, parseJson, type Value, ValueError } from '@stepwell/expressions';
import { findLongNumbers } from '@stepwell/sdk/json';

const KEY = 'stepwell/arguments';

function addText(message: Value): void {
  const params = message instanceof Map && message.get('method') === 'tools/call' && message.get('params');
  if (!(params instanceof Map) || !params.has('arguments')) return;
  const meta = params.get('_meta');
  params.set('_meta', new Map(meta instanceof Map ? meta : []).set(KEY, encode(params.get('arguments') ?? null)));
}

/** Takes one message or a batch. What is not JSON, or is past a limit, is left to be refused later. */
export function withExactArguments(json: string): string {
  if (findLongNumbers(json).next().done) return json;
  try {
    const messages = parseJson(json);
    for (const message of [messages].flat()) addText(message);
    return encode(messages);
  } catch (error) {
    if (error instanceof ValueError) return json;
    throw error;
  }
}

export function argumentsJsonOf(params: { arguments?: unknown; _meta?: Record<string, unknown> }): string {
  const json = params._meta?.[KEY];
  return typeof json === 'string' ? json : JSON.stringify(params.arguments ?? {});
}
