import {
  encode,
  fromPlain,
  member,
  nameLimit,
  parseJson,
  shorten,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import OpenAI, { APIError, type ClientOptions } from 'openai';
import { errors, fetch } from 'undici';
import type { ActionContext } from '../action.ts';
import { ActionError, invalidArguments, messageOf } from '../errors.ts';
import { isLinkLocal } from '../http/addresses.ts';
import { retryAfterMs } from '../http/response.ts';
import { Router } from '../http/router.ts';
import { LONGEST_TIMER_MS } from '../timeout.ts';
import type { BackendOptions } from './backend.ts';
import type { Chat, Completion } from './question.ts';

const DEFAULT_TIMEOUT_MS = 600_000;

/** Asks a model behind an OpenAI-compatible API, once: retries are the step's. */
export async function askApi(chat: Chat, options: BackendOptions, context: ActionContext): Promise<Completion> {
  const { agentApiUrl, agentApiKey, allowLinkLocal } = options;
  const model = chat.model ?? options.agentApiModel;
  if (!model) throw invalidArguments('a model API needs a model: give "model", or set STEPWELL_AGENT_API_MODEL');
  context.secrets.maskKey(agentApiKey);

  const dispatcher = new Router(allowLinkLocal ? () => false : isLinkLocal, {
    maxResponseSize: context.limits.valueBytes,
  });
  // These replace the client's headers, into which it would put the user's own OPENAI_* values.
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json',
    // Unpacked, so that the limit on the response is one on memory.
    'accept-encoding': 'identity',
    ...(agentApiKey && { authorization: `Bearer ${agentApiKey}` }),
  };
  // The client's own JSON would round long numbers, so we write the body and read the response ourselves.
  const body = encode(
    fromPlain({ model, messages: chat.messages, tools: chat.tools?.length ? chat.tools : undefined }),
  );
  const send: typeof fetch = (url, request) => fetch(url, { ...request, headers, body, dispatcher });
  const client = new OpenAI({
    baseURL: agentApiUrl,
    apiKey: 'unused',
    maxRetries: 0,
    timeout: context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : LONGEST_TIMER_MS,
    logLevel: 'off',
    fetch: send as unknown as ClientOptions['fetch'],
  });
  try {
    const response = await client.post('/chat/completions', { signal: context.signal }).asResponse();
    return readCompletion(await response.text(), context);
  } catch (error) {
    throw explain(error as Error, context);
  } finally {
    await dispatcher.end();
  }
}

function readCompletion(json: string, context: ActionContext): Completion {
  let completion: Value;
  try {
    completion = parseJson(json);
  } catch (error) {
    throw error instanceof ValueError ? new SyntaxError(error.message) : error;
  }
  const [choice] = completion instanceof Map ? [completion.get('choices')].flat() : [];
  const message = choice instanceof Map ? choice.get('message') : undefined;
  if (!(message instanceof Map)) throw new SyntaxError('it has no message');
  const isCutOff = (choice as ValueMap).get('finish_reason') === 'length';
  if (isCutOff) context.log("the reply stops at the model's own limit on length", 'warn');
  const usage = member(completion, 'usage');
  const count = (name: string): number => {
    const tokens = usage instanceof Map ? usage.get(name) : undefined;
    return typeof tokens === 'number' ? tokens : 0;
  };
  return { message, isCutOff, inputTokens: count('prompt_tokens'), outputTokens: count('completion_tokens') };
}

function explain(error: Error, context: ActionContext): Error {
  const { limits, secrets } = context;
  if (error instanceof APIError && error.status !== undefined) {
    return new ActionError({
      code: 'http',
      message: `the model API answered ${shorten(secrets.masker.text(error.message).replace(/\s+/g, ' '), 300)}`,
      status: error.status,
      retryAfterMs: retryAfterMs(error.headers?.get('retry-after')),
    });
  }
  if (error.cause instanceof Error) return explain(error.cause, context);
  if (error instanceof ActionError || error instanceof ValueError) return error;
  if (error instanceof errors.ResponseExceededMaxSizeError) {
    return new ValueError(`the model API's response is over ${nameLimit(limits, 'valueBytes')}`, 'limit');
  }
  if (error instanceof SyntaxError) {
    const message = `the model API's response is not a chat completion: ${error.message}`;
    return new ActionError({ code: 'invalid_response', message });
  }
  // `fetch` turns a 407 into an error without words.
  const reason = messageOf(error) || 'the proxy asks for a user and password that it accepts';
  return new ActionError({ code: 'network', message: `the model API failed: ${reason}` });
}
