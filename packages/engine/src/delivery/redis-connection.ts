import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { readRedisUrl } from './redis-url.ts';

/** Longer than a worker blocks on an empty queue, so silence for this long means that the connection is dead. */
const SILENCE_MS = 5000;
const RECONNECT_MS = 500;
const FROM_REPLICA = /\b(READONLY|MASTERDOWN)\b/;

type Options = Omit<RedisOptions, 'replyMapping'>;

const COMMON: Options = {
  socketTimeout: SILENCE_MS,
  retryStrategy: () => RECONNECT_MS,
  // That check needs INFO, which a user may lack.
  enableReadyCheck: false,
};

const THROUGH_SENTINELS: Options = {
  connectTimeout: SILENCE_MS,
  sentinelCommandTimeout: SILENCE_MS,
  sentinelRetryStrategy: () => RECONNECT_MS,
  sentinelReconnectStrategy: () => RECONNECT_MS,
  // A former primary goes on taking writes until a Sentinel reaches it, so we listen for the switch itself.
  failoverDetector: true,
};

/** A connection that leaves a server which has become a replica, and looks up the primary again. */
class PrimaryRedis extends Redis {
  constructor(...args: [url: string, options: Options] | [options: Options]) {
    super(...(args as [Options]));
    // All commands in flight are refused together, and only the first has to end the connection.
    this.options.reconnectOnError = ({ message }) => FROM_REPLICA.test(message) && this.stream.writable;
  }

  /** BullMQ waits for jobs on a duplicate, which must follow the primary by itself. */
  override duplicate<Override extends Partial<RedisOptions> | undefined>(override?: Override) {
    const copy = super.duplicate(override);
    copy.options.reconnectOnError = ({ message }) => FROM_REPLICA.test(message);
    return copy;
  }
}

export function connectRedis(url: string, options: Options): PrimaryRedis {
  const address = readRedisUrl(url);
  if (!address) throw new Error('its URL is not well formed');
  if (address.kind === 'sentinel') {
    const tls = address.isTls && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true };
    return new PrimaryRedis({ ...COMMON, ...THROUGH_SENTINELS, ...address.options, ...tls, ...options });
  }
  // Node sends a server name only when it is given one, and TLS allows no address there.
  const tls = address.isTls && { tls: isIP(address.host) ? {} : { servername: address.host } };
  return new PrimaryRedis(url, { ...COMMON, ...tls, ...options });
}
