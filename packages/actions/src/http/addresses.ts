import dns from 'node:dns';
import net from 'node:net';
import { buildConnector } from 'undici';
import { type ActionError, permanentError } from '../errors.ts';

const LINK_LOCAL = new net.BlockList();
LINK_LOCAL.addSubnet('169.254.0.0', 16, 'ipv4');
LINK_LOCAL.addSubnet('fe80::', 10, 'ipv6');
// The same IPv4 range through NAT64, and the address of AWS's metadata service over IPv6.
LINK_LOCAL.addSubnet('64:ff9b::a9fe:0', 112, 'ipv6');
LINK_LOCAL.addAddress('fd00:ec2::254', 'ipv6');

export function isLinkLocal(address: string): boolean {
  return LINK_LOCAL.check(address.replace(/%.*/, ''), net.isIPv6(address) ? 'ipv6' : 'ipv4');
}

function refusal(address: string): ActionError {
  const message = `${address} is a link-local address, which is refused unless the setting allowLinkLocal is true`;
  return permanentError('refused_address', message);
}

export type IsRefused = (address: string) => boolean;

/** A socket makes no look-up for a host that is an address, so `refusalOf` goes with this. */
export function guardedLookup(isRefused: IsRefused): net.LookupFunction {
  return (hostname, options, callback) => {
    dns.lookup(hostname, options, (error, found, family) => {
      const addresses = Array.isArray(found) ? found.map(({ address }) => address) : [found];
      const refused = error ? undefined : addresses.find(isRefused);
      callback(refused ? refusal(refused) : error, found, family);
    });
  };
}

export function refusalOf(host: string, isRefused: IsRefused): ActionError | undefined {
  return net.isIP(host) && isRefused(host) ? refusal(host) : undefined;
}

/** Checks the very addresses that a socket is about to use, so neither a name nor a redirect gets round it. */
export function guardedConnector(isRefused: IsRefused): buildConnector.connector {
  const connect = buildConnector({ lookup: guardedLookup(isRefused) });
  return (options, callback) => {
    const refused = refusalOf(options.hostname, isRefused);
    if (refused) callback(refused, null);
    else connect(options, callback);
  };
}
