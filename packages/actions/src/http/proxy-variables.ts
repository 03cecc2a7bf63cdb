import net from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { permanentError } from '../errors.ts';

/** What these mean depends on the machine that asks, so a proxy would reach something else. */
const OWN_NAME = /(^|\.)localhost$/;
const OWN_RANGES = ['127.0.0.0/8', '0.0.0.0', '::1', '::'];

export interface ProxyServer {
  readonly origin: string;
  /** The value of the Proxy-Authorization header. */
  readonly authorization?: string;
}

const read = (name: string): string => (process.env[name.toLowerCase()] || process.env[name] || '').trim();
const withScheme = (written: string): string => (written.includes('://') ? written : `http://${written}`);

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, '');

/** The proxy that the environment names for a URL. No message holds the variable's value, which may have a password. */
export function proxyFor(url: URL): ProxyServer | undefined {
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const written = read(name);
  if (!written || isExempt(url)) return undefined;
  const proxy = URL.canParse(withScheme(written)) ? new URL(withScheme(written)) : undefined;
  // An unescaped "/", "?" or "#" in a password would make its start pass for the host and port.
  if (!proxy || !/^https?:$/.test(proxy.protocol) || (proxy.pathname + proxy.search + proxy.hash).includes('@')) {
    const message = `${name} must be a URL such as http://user:password@host:3128, with the password percent-encoded`;
    throw permanentError('network', message);
  }
  const { origin, username, password } = proxy;
  const credentials = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return { origin, authorization: username || password ? `Basic ${credentials}` : undefined };
}

/** Each proxy's `user:password`, or its key where that stands alone, as written and decoded. A password alone may be a common word. */
export function proxyCredentials(): string[] {
  return ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY'].flatMap((name) => {
    const url = process.env[name];
    const pair = url && /^\w+:\/\/(.+?):?@[^@]*$/.exec(withScheme(url.trim()))?.[1];
    return pair ? [pair, percentDecode(pair)] : [];
  });
}

function isExempt(url: URL): boolean {
  const host = hostOf(url);
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const entries = [
    ...OWN_RANGES,
    ...(read('NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []),
  ];
  return OWN_NAME.test(host) || entries.some((entry) => entry === '*' || covers(entry, host, port));
}

function covers(entry: string, host: string, port: string): boolean {
  const [, written = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  const name = written.replace(/^\*?\.|[[\]]|\.$/g, '');
  return net.isIP(host) ? isInRange(host, name) : host === name || host.endsWith(`.${name}`);
}

function isInRange(address: string, range: string): boolean {
  const typeOf = (one: string) => (net.isIPv6(one) ? 'ipv6' : 'ipv4');
  const [, start = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const most = net.isIPv6(start) ? 128 : 32;
  const bits = Number(prefix ?? most);
  if (!net.isIP(start) || bits > most) return false;
  const list = new net.BlockList();
  list.addSubnet(start, bits, typeOf(start));
  return list.check(address, typeOf(address));
}
