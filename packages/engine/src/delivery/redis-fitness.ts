// Whether a Redis can hold the broker. One that does not answer a question is taken to be fit.
import type { Redis } from 'ioredis';
import { connectRedis } from './redis-connection.ts';

const REFUSALS: Readonly<Record<string, string>> = {
  cluster:
    'Redis is in cluster mode, which Stepwell does not support, because each script of its queue uses many keys at once. ' +
    'Set STEPWELL_REDIS_URL to a Redis without cluster mode, alone or under Sentinel, or unset it to keep the queue in Postgres.',
  sentinel:
    'STEPWELL_REDIS_URL names a Sentinel, which holds no data. ' +
    'Write it as redis+sentinel://HOST:PORT/NAME, with the name that the Sentinel has for the primary.',
};

/** The reason and the remedy. It asks with HELLO, which no ACL can forbid. */
export async function whyUnfit(client: Redis): Promise<string | undefined> {
  // A Redis that does not answer is away, not unfit. The broker reports that.
  const facts = (await client.call('hello', client.options.protocol ?? 3).catch(() => [])) as unknown[];
  return REFUSALS[String(facts[facts.indexOf('mode') + 1])];
}

/** Tries once, so that a Redis which is away does not keep a service from starting. */
export async function whyUnfitAt(url: string): Promise<string | undefined> {
  const once = { retryStrategy: null, sentinelRetryStrategy: () => null, failoverDetector: false };
  // A failure to connect also rejects the command in `whyUnfit`.
  const client = connectRedis(url, once).on('error', () => {});
  return whyUnfit(client).finally(() => client.disconnect());
}

export async function evictionWarning(client: Redis): Promise<string | undefined> {
  // Some hosts forbid INFO, and then there is nothing to warn of.
  const policy = /^maxmemory_policy:(\S+)/m.exec(await client.info('memory').catch(() => ''))?.[1];
  if (policy === undefined || policy === 'noeviction') return undefined;
  return `Eviction in Redis can drop jobs, which delays work: its maxmemory-policy is ${policy}. Set it to noeviction.`;
}
