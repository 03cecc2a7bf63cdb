import type { LookupAddress } from 'node:dns';
import dns from 'node:dns/promises';
import net from 'node:net';
import { LRUCache } from 'lru-cache';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { guardedConnector, type IsRefused, isLinkLocal, refusalOf } from './addresses.ts';
import { hostOf, type ProxyServer, proxyFor } from './proxy-variables.ts';

const TUNNEL_TIMEOUT_MS = 30_000;
/** Behind a proxy a look-up may take seconds to fail, so it is not made for every request. */
const LOOKUP_TTL_MS = 10_000;

/**
 * Sends each request directly, or through the proxy that the environment names, and to no refused address either way.
 * undici's EnvHttpProxyAgent checks no address, sends loopback to the proxy, and knows no ranges in NO_PROXY.
 */
export class Router extends Agent {
  readonly #isRefused: IsRefused;
  readonly #options: Agent.Options;
  readonly #proxies = new Map<string, Dispatcher>();
  readonly #addresses = new LRUCache<string, LookupAddress[]>({
    max: 1000,
    ttl: LOOKUP_TTL_MS,
    ignoreFetchAbort: true,
    // In many networks only the proxy can look up outside names.
    fetchMethod: (host) => dns.lookup(host, { all: true }).catch(() => []),
  });

  /** The caller's signal is the only limit on an exchange's time. */
  constructor(isRefused: IsRefused, limits: Pick<Agent.Options, 'maxResponseSize'> = {}) {
    const options = { ...limits, headersTimeout: 0, bodyTimeout: 0 };
    super({ ...options, connect: guardedConnector(isRefused) });
    this.#isRefused = isRefused;
    this.#options = options;
  }

  override dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    this.#route(request, handler).catch((error) => handler.onError?.(error));
    return true;
  }

  /** Ends every connection, those to proxies too. */
  async end(): Promise<void> {
    await Promise.all([this, ...this.#proxies.values()].map((dispatcher) => dispatcher.destroy()));
  }

  async #route(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): Promise<boolean> {
    const url = new URL(String(request.origin));
    const host = hostOf(url);
    // A proxy is on another link, so where link-local addresses are allowed it would reach the wrong machine.
    const proxy = net.isIP(host) && isLinkLocal(host) ? undefined : proxyFor(url);
    if (!proxy) return super.dispatch(request, handler);

    for (const { address } of (await this.#addresses.fetch(host)) ?? []) {
      const refused = refusalOf(address, this.#isRefused);
      if (refused) throw refused;
    }
    if (url.protocol === 'https:')
      return this.#through(url, proxy, () => this.#tunnel(proxy)).dispatch(request, handler);

    // Proxies often allow CONNECT to port 443 alone, so plain HTTP is forwarded.
    const signIn = proxy.authorization && { 'proxy-authorization': proxy.authorization };
    const headers = { host: url.host, ...signIn, ...(request.headers as Record<string, string>) };
    // Without an empty `servername`, a proxy's own certificate would be checked against the Host header.
    const forwarded = { ...request, origin: proxy.origin, path: url.origin + request.path, headers, servername: '' };
    return this.#through(url, proxy, () => new Pool(proxy.origin, this.#options)).dispatch(forwarded, handler);
  }

  #through({ protocol }: URL, proxy: ProxyServer, open: () => Dispatcher): Dispatcher {
    const key = JSON.stringify([protocol, proxy]);
    const dispatcher = this.#proxies.get(key) ?? open();
    this.#proxies.set(key, dispatcher);
    return dispatcher;
  }

  #tunnel({ origin, authorization }: ProxyServer): Dispatcher {
    return new ProxyAgent({
      ...this.#options,
      uri: origin,
      token: authorization,
      clientFactory: (url, options) => new Pool(url, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
    });
  }
}
