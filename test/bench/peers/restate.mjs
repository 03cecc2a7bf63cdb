// The service that Restate's server calls.
import http2 from 'node:http2';
import { createEndpointHandler, service } from '@restatedev/restate-sdk';

// The SDK expects this of Node 22.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};

const steps = Number(process.argv[2]);

async function chain(context, first) {
  let n = first;
  for (let step = 0; step < steps; step += 1) n = await context.run(`step${step}`, () => n + 1);
  return n;
}

const handler = createEndpointHandler({ services: [service({ name: 'bench', handlers: { chain } })], logger() {} });
const server = http2.createServer(handler).listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
