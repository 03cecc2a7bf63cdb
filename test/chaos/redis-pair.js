import { redisCommand, startRedis } from '../support/servers.js';

/** A primary and its replica. Replication is not waited for, so a swap can lose jobs or bring old ones back. */
export class RedisPair {
  /** The members' ways to the primary. A swap leads their new connections to the new one, as a name in DNS would. */
  proxies = [];

  static async start(source) {
    const [primary, replica] = await Promise.all([startRedis(source), startRedis(source)]);
    const pair = Object.assign(new RedisPair(), { primary, replica });
    await pair.#replicate();
    return pair;
  }

  async swap() {
    [this.primary, this.replica] = [this.replica, this.primary];
    await redisCommand(this.primary.url, 'replicaof', 'no', 'one');
    for (const proxy of this.proxies) proxy.moveTo(this.primary.url);
    await this.#replicate();
  }

  stop() {
    return Promise.all([this.primary.stop(), this.replica.stop()]);
  }

  #replicate() {
    const { hostname, port } = new URL(this.primary.url);
    return redisCommand(this.replica.url, 'replicaof', hostname, port);
  }
}
