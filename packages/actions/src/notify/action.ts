import { fromPlain } from '@stepwell/expressions';
import { type Action, builtIn } from '../action.ts';
import type { SendHttp } from '../http/actions.ts';
import { means, optional, text, texts } from '../schemas.ts';
import { channelKey } from './channel-key.ts';
import { toPayload } from './payload.ts';
import { postNotice } from './post.ts';

export interface NotifyOptions {
  /** Each channel's webhook, by `channelKey` of its name. */
  readonly channels?: ReadonlyMap<string, string>;
}

/** The run's log is this channel, so it needs no webhook. */
const DASHBOARD = 'dashboard';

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
        const body = fromPlain(toPayload(notice, channel, context.run));
        const fault = webhook
          ? await postNotice({ channel, webhook, body }, sendHttp, context)
          : `it has no webhook; set STEPWELL_CHANNELS_${key}, or "channels" in stepwell.yaml`;
        if (fault) context.log(`the channel "${channel}" was not notified: ${fault}`, 'warn');
        return fault ? [] : [channel];
      };
      const delivered = (await Promise.all(channels.map(deliver))).flat();
      return { kind: 'result', value: fromPlain({ channels, delivered }) };
    },
  );
}
