import dns from 'node:dns';
import net from 'node:net';
import { buildConnector } from 'undici';
import { ActionError } from '../action.ts';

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
  return new ActionError({ code: 'refused_address', message, isPermanent: true });
}

/** Checks the very addresses that a socket is about to use, so neither a name nor a redirect gets round it. */
export function guardedConnector(isRefused: (address: string) => boolean): buildConnector.connector {
  const lookup: net.LookupFunction = (hostname, options, callback) => {
    dns.lookup(hostname, options, (error, found, family) => {
      const addresses = Array.isArray(found) ? found.map(({ address }) => address) : [found];
      const refused = error ? undefined : addresses.find(isRefused);
      callback(refused ? refusal(refused) : error, found, family);
    });
  };
  const connect = buildConnector({ lookup });
  return (options, callback) => {
    if (net.isIP(options.hostname) && isRefused(options.hostname)) callback(refusal(options.hostname), null);
    else connect(options, callback);
  };
}
