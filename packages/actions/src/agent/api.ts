import { nameLimit, shorten, ValueError } from '@stepwell/expressions';
import OpenAI, { APIError, type ClientOptions } from 'openai';
import { errors, fetch } from 'undici';
import type { ActionContext } from '../action.ts';
import { ActionError, invalidArguments, messageOf } from '../errors.ts';
import { isLinkLocal } from '../http/addresses.ts';
import { retryAfterMs } from '../http/response.ts';
import { Router } from '../http/router.ts';
import { LONGEST_TIMER_MS } from '../timeout.ts';
import type { BackendOptions } from './backend.ts';
import { readContent } from './content.ts';
import type { Question } from './question.ts';

const DEFAULT_TIMEOUT_MS = 600_000;

/** Asks a model behind an OpenAI-compatible API, once: retries are the step's. */
export async function askApi(question: Question, options: BackendOptions, context: ActionContext): Promise<string> {
  const { agentApiUrl, agentApiKey, allowLinkLocal } = options;
  const model = question.model ?? options.agentApiModel;
  if (!model) throw invalidArguments('a model API needs a model: give "model", or set STEPWELL_AGENT_API_MODEL');
  context.secrets.alsoMask([agentApiKey ?? '']);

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
  const send: typeof fetch = (url, request) => fetch(url, { ...request, headers, dispatcher });
  const client = new OpenAI({
    baseURL: agentApiUrl,
    apiKey: 'unused',
    maxRetries: 0,
    timeout: context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : LONGEST_TIMER_MS,
    logLevel: 'off',
    fetch: send as unknown as ClientOptions['fetch'],
  });
  try {
    const completion = await client.chat.completions.create(
      { model, messages: [{ role: 'user', content: question.prompt }] },
      { signal: context.signal },
    );
    const choice = completion?.choices?.[0];
    if (!choice?.message) throw new SyntaxError('it has no message');
    if (choice.finish_reason === 'length') context.log("the reply stops at the model's own limit on length", 'warn');
    const content = readContent(choice.message.content);
    const refusal = choice.message.refusal || content.refusal;
    if (refusal) context.log(`the model refused: ${refusal}`, 'warn');
    return content.text;
  } catch (error) {
    throw explain(error as Error, context);
  } finally {
    await dispatcher.end();
  }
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
  if (error instanceof ActionError) return error;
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
