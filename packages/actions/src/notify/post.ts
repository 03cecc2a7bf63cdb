import { setTimeout as sleep } from 'node:timers/promises';
import { member, type Value } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import type { ActionContext } from '../action.ts';
import { ActionError } from '../errors.ts';
import type { SendHttp } from '../http/actions.ts';
import { stepUuid } from '../ids.ts';
import { LONGEST_TIMER_MS } from '../timeout.ts';

const TIMEOUT_MS = 10_000;
/** For all the requests and waits of a step without a `timeout`. */
const DEFAULT_BUDGET_MS = 300_000;
/** After each 429 that names no time. */
const PAUSES_MS = [1000, 2000, 4000];
const SHORTEST_PAUSE_MS = 1000;

export interface Post {
  readonly channel: string;
  readonly webhook: string;
  readonly body: Value;
}

interface Fault {
  /** It holds nothing of the URL or the response: any part may be the credential. */
  readonly reason: string;
  readonly status?: number;
  readonly retryAfterMs?: number;
}

/** Gives what went wrong. Only a 429 is sent again: after any other failure the notice may have arrived. */
export async function postNotice(post: Post, sendHttp: SendHttp, context: ActionContext): Promise<string | undefined> {
  const { timeoutMs, signal } = context;
  // The waits get half of the step's time, and the last request less than the other half.
  const budgetMs = timeoutMs === undefined ? DEFAULT_BUDGET_MS : Math.min(timeoutMs / 2, LONGEST_TIMER_MS);
  const deadline = performance.now() + budgetMs;
  const pauses = [...PAUSES_MS];
  for (;;) {
    const fault = await send(post, Math.min(TIMEOUT_MS, budgetMs * 0.9), sendHttp, context);
    const askedMs = fault?.status === 429 ? (fault.retryAfterMs ?? pauses.shift()) : undefined;
    if (askedMs === undefined) return fault?.reason;
    const pauseMs = Math.max(askedMs, SHORTEST_PAUSE_MS);
    const pause = formatDuration(pauseMs);
    if (performance.now() + pauseMs > deadline) return `${fault?.reason}, and there is no time to wait ${pause}`;
    context.log(`the channel "${post.channel}" is busy, so the notice is sent again in ${pause}`);
    // An abort should throw its own reason, such as the step's timeout.
    await sleep(pauseMs, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

async function send(
  { channel, webhook, body }: Post,
  timeout: number,
  sendHttp: SendHttp,
  context: ActionContext,
): Promise<Fault | undefined> {
  const request = {
    method: 'POST',
    // A redirect would drop the body.
    followsRedirects: false,
    as: 'none' as const,
    url: new URL(webhook),
    headers: new Map([['idempotency-key', stepUuid(context, `notify:${channel}`)]]),
    body,
    timeout,
  };
  try {
    const status = Number(member(await sendHttp(request, context), 'status'));
    return status < 300 ? undefined : { reason: `its webhook answered ${status}` };
  } catch (error) {
    context.signal.throwIfAborted();
    const { status, retryAfterMs, code = 'invalid_response' } = error instanceof ActionError ? error.failure : {};
    return { reason: status ? `its webhook answered ${status}` : `its webhook failed (${code})`, status, retryAfterMs };
  }
}
