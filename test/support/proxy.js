import { once } from 'node:events';
import net from 'node:net';

/** A network between Stepwell and a server, which can refuse connections or swallow their bytes. */
export async function startProxy(targetUrl) {
  let target = new URL(targetUrl);
  const links = new Set();
  let mode = 'pass';
  let watch;
  const server = net.createServer({ noDelay: true }, (client) => {
    if (mode === 'refuse') return client.resetAndDestroy();
    const upstream = net.connect(target.port, target.hostname).setNoDelay();
    const link = { sockets: [client, upstream], isDead: mode === 'swallow' };
    links.add(link);
    for (const [from, to] of [link.sockets, [upstream, client]]) {
      from.on('data', (bytes) => {
        if (watch?.side === (from === client ? 'client' : 'server')) {
          link.isDead ||= watch.loses;
          watch.resolve();
          watch = undefined;
        }
        if (!link.isDead) to.write(bytes);
      });
      from.on('error', () => {}).on('close', () => link.isDead || to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(targetUrl);
  url.port = server.address().port;
  const cut = () => {
    for (const { sockets } of links) for (const socket of sockets) socket.destroy();
    links.clear();
    watch = undefined;
  };
  return {
    url: String(url),
    refuse() {
      mode = 'refuse';
      cut();
    },
    /** The connections that exist now stay open and silent for ever. */
    swallow() {
      mode = 'swallow';
      for (const link of links) link.isDead = true;
    },
    /** New connections go to another server, as when a name gets a new address. Those that exist stay where they are. */
    moveTo(otherUrl) {
      target = new URL(otherUrl);
    },
    /** Resolves when bytes next come from that side, 'client' or 'server'. With `loses`, their connection falls silent first. */
    nextFrom(side, { loses = false } = {}) {
      return new Promise((resolve) => {
        watch = { side, loses, resolve };
      });
    },
    pass() {
      mode = 'pass';
    },
    close() {
      server.close();
      cut();
    },
  };
}
