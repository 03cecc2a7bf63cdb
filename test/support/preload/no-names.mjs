// As in a network where only the proxy can look up outside names.
import dns from 'node:dns';

const unknown = (host) => Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: 'ENOTFOUND' });
const [{ lookup }, { lookup: lookupLater }] = [dns, dns.promises];
dns.lookup = (host, ...rest) =>
  host.endsWith('.test') ? process.nextTick(rest.at(-1), unknown(host)) : lookup(host, ...rest);
dns.promises.lookup = (host, ...rest) =>
  host.endsWith('.test') ? Promise.reject(unknown(host)) : lookupLater(host, ...rest);
