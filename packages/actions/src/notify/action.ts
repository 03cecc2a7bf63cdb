import { fromPlain, member } from '@stepwell/expressions';
import { type Action, type ActionContext, ActionError, builtIn } from '../action.ts';
import type { SendHttp } from '../http/actions.ts';
import { stepUuid } from '../ids.ts';
import { means, optional, text, texts } from '../schemas.ts';
import { channelKey } from './channel-key.ts';
import { type Notice, toPayload } from './payload.ts';

export interface NotifyOptions {
  /** Each channel's webhook, by `channelKey` of its name. */
  readonly channels?: ReadonlyMap<string, string>;
}

/** The run's log is this channel, so it needs no webhook. */
const DASHBOARD = 'dashboard';
const TIMEOUT_MS = 10_000;

const SHAPE = {
  channels: means('Their names. Default: `dashboard`', optional(texts)),
  channelId: means('Passed on as `channel_id`', optional(text)),
  title: means('The heading', optional(text)),
  message: means('The notice', optional(text)),
};

export function notifySend({ channels: webhooks }: NotifyOptions, sendHttp: SendHttp): Action {
  return builtIn(
    'Logs a notice, and posts it to chat channels',
    SHAPE,
    async ({ channels: given = [], ...notice }, context) => {
      const channels = given.length > 0 ? [...new Set(given)] : [DASHBOARD];
      context.log([notice.title, notice.message].filter(Boolean).join(': ') || '(an empty notice)');

      const deliver = async (channel: string): Promise<string[]> => {
        const key = channelKey(channel);
        const webhook = webhooks?.get(key);
        if (!webhook && channel === DASHBOARD) return [channel];
        const fault = webhook
          ? await post(notice, channel, webhook, sendHttp, context)
          : `it has no webhook; set STEPWELL_CHANNELS_${key}, or "channels" in stepwell.yaml`;
        if (fault) context.log(`the channel "${channel}" was not notified: ${fault}`, 'warn');
        return fault ? [] : [channel];
      };
      const delivered = (await Promise.all(channels.map(deliver))).flat();
      return { kind: 'result', value: fromPlain({ channels, delivered }) };
    },
  );
}

/** Gives what went wrong, in words that hold nothing of the URL or the response: any part may be the credential. */
async function post(
  notice: Notice,
  channel: string,
  webhook: string,
  sendHttp: SendHttp,
  context: ActionContext,
): Promise<string | undefined> {
  const request = {
    method: 'POST',
    // A redirect would drop the body.
    followsRedirects: false,
    as: 'none' as const,
    url: new URL(webhook),
    headers: new Map([['idempotency-key', stepUuid(context, `notify:${channel}`)]]),
    body: fromPlain(toPayload(notice, channel, context.run)),
    // A silent webhook must not use up the step's own time.
    timeout: Math.min(TIMEOUT_MS, (context.timeoutMs ?? Number.POSITIVE_INFINITY) / 2),
  };
  try {
    const status = Number(member(await sendHttp(request, context), 'status'));
    return status < 300 ? undefined : `its webhook answered ${status}`;
  } catch (error) {
    context.signal.throwIfAborted();
    const { status, code = 'invalid_response' } = error instanceof ActionError ? error.failure : {};
    return status ? `its webhook answered ${status}` : `its webhook failed (${code})`;
  }
}
