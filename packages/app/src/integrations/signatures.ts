import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { InputTemplate, Webhook, WebhookScheme } from '@stepwell/language';
import type { Context } from '../context.ts';

/** How far a signed time may be from ours, either way. */
const TOLERANCE_SECONDS = 300;
const BASE64 = /^[A-Za-z\d+/]{2,}={0,2}$/;
const STARTS_WITH_TIME = /^\d{10,}\./;

interface Scheme {
  readonly header: string;
  /** Where the sender puts what stays the same when it delivers again. */
  readonly deliveryId: InputTemplate;
  verify(signature: string, secret: string, body: Buffer, headers: Context['headers']): boolean;
}

const sign = (key: string | Buffer, prefix: string, body: Buffer, encoding: 'hex' | 'base64'): string =>
  createHmac('sha256', key).update(prefix).update(body).digest(encoding);

const hash = (text: string): Buffer => createHash('sha256').update(text).digest();

function isAmong(expected: string, offered: readonly string[]): boolean {
  const wanted = hash(expected);
  return offered.some((one) => timingSafeEqual(hash(one), wanted));
}

const isRecent = (time: string): boolean =>
  /^\d+$/.test(time) && Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;

/**
 * A signature of one scheme cannot pass for another's, so a webhook need not name its own: what Stripe signs starts
 * with a time, which is refused as GitHub's body, and Standard Webhooks has another key.
 */
export const SCHEMES: Readonly<Record<WebhookScheme, Scheme>> = {
  github: {
    header: 'x-hub-signature-256',
    deliveryId: [{ path: 'headers.x-github-delivery' }],
    verify: (signature, secret, body) =>
      !STARTS_WITH_TIME.test(body.toString('latin1', 0, 32)) &&
      isAmong(`sha256=${sign(secret, '', body, 'hex')}`, [signature]),
  },
  stripe: {
    header: 'stripe-signature',
    deliveryId: [{ path: 'body.id' }],
    verify(signature, secret, body) {
      const parts = signature.split(',').map((part) => part.trim());
      const time = parts.find((part) => part.startsWith('t='))?.slice(2) ?? '';
      return isRecent(time) && isAmong(`v1=${sign(secret, `${time}.`, body, 'hex')}`, parts);
    },
  },
  standard: {
    header: 'webhook-signature',
    deliveryId: [{ path: 'headers.webhook-id' }],
    verify(signature, secret, body, { 'webhook-id': id, 'webhook-timestamp': time }) {
      // Node skips what is not base64, which would leave of a passphrase a key that is short or empty.
      const key = secret.replace(/^whsec_/, '');
      if (!id || !BASE64.test(key) || !isRecent(String(time))) return false;
      return isAmong(`v1,${sign(Buffer.from(key, 'base64'), `${id}.${time}.`, body, 'base64')}`, signature.split(' '));
    },
  },
};

export function isSigned(headers: Context['headers']): boolean {
  return Object.values(SCHEMES).some(({ header }) => headers[header]);
}

/** The scheme in which the webhook's key has signed this delivery, if any. */
export function schemeOf(webhook: Webhook, headers: Context['headers'], body: Buffer): WebhookScheme | undefined {
  const secret = process.env[webhook.secret];
  if (!secret) return undefined;
  return (webhook.scheme ? [webhook.scheme] : (Object.keys(SCHEMES) as WebhookScheme[])).find((name) => {
    const { header, verify } = SCHEMES[name];
    return headers[header] && verify(String(headers[header]), secret, body, headers);
  });
}
