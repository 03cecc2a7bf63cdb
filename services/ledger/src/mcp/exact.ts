// The MCP library reads a message with JSON.parse, which rounds long numbers. So a call carries its arguments past that as text.
import { encode, tryParseJson, type Value } from '@stepwell/expressions';
import { findLongNumbers } from '@stepwell/sdk/json';

const KEY = 'stepwell/arguments';

function addText(message: Value): void {
  const params = message instanceof Map && message.get('method') === 'tools/call' && message.get('params');
  if (!(params instanceof Map) || !params.has('arguments')) return;
  const meta = params.get('_meta');
  params.set('_meta', new Map(meta instanceof Map ? meta : []).set(KEY, encode(params.get('arguments') ?? null)));
}

/** Takes one message or a batch. What is not JSON is left for the library to refuse. */
export function withExactArguments(json: string): string {
  const messages = findLongNumbers(json).next().done ? undefined : tryParseJson(json);
  if (messages === undefined) return json;
  for (const message of [messages].flat()) addText(message);
  return encode(messages);
}

export function argumentsJsonOf(params: { arguments?: unknown; _meta?: Record<string, unknown> }): string {
  const json = params._meta?.[KEY];
  return typeof json === 'string' ? json : JSON.stringify(params.arguments ?? {});
}
