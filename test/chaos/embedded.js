// The embedded database lives inside the one process, so the chaos reads it through a socket in the site's folder.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import v8 from 'node:v8';

/** Runs inside Stepwell. `lease` takes its turn at the database like any other connection, so it sees only commits. */
export async function serveSql(lease, socket) {
  const answer = async (client) => {
    const [text, values] = v8.deserialize(await buffer(client.iterator({ destroyOnReturn: false })));
    const reply = await lease.query(text, values).then(
      ({ rows }) => ({ rows }),
      ({ message, code }) => ({ message, code }),
    );
    client.end(v8.serialize(reply));
  };
  fs.rmSync(socket, { force: true });
  const server = net.createServer({ allowHalfOpen: true }, (client) => {
    answer(client.on('error', () => {})).catch(() => client.destroy());
  });
  await once(server.listen(socket), 'listening');
}

export async function askSql(socket, text, values) {
  const { rows, message, code } = v8.deserialize(await buffer(net.connect(socket).end(v8.serialize([text, values]))));
  if (!rows) throw Object.assign(new Error(message), { code });
  return rows;
}
