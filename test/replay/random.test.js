// A sample of the machine's random workflows, on Postgres and Redis, with the worker killed in the middle of a replay.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { isDeclined, nameOf, resultOf, shapes, toFiles } from '../../packages/machine/test/workflows.js';
import { canRun, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { until } from '../support/until.js';

const SEED = Number(process.env.SEED ?? 16);
const WORKFLOWS = Number(process.env.RUNS ?? 12);

const ACTION = `
export async function act(args, { idempotencyKey }) {
  const response = await fetch(process.env.WORLD, { method: 'POST', body: JSON.stringify({ args, idempotencyKey }) });
  if (!response.ok) throw new Error('it is down');
  return response.json();
}

export function* rows({ list }) {
  yield* list;
}`;

/** A pass pauses at a loop over rows between which mended ones have come. */
const withoutPauses = (shape) =>
  shape.map(({ body, ...one }) => ({
    ...one,
    body: body && withoutPauses(body),
    isOverRows: one.isOverRows && !(one.kind === 'for' && one.takesRows),
  }));

/** Effects at the places in `broken` fail. `onEffect` hears of each that is about to succeed. */
async function startWorld() {
  const world = { broken: new Set(), settled: [], onEffect() {} };
  const server = http.createServer(async (request, response) => {
    const { args, idempotencyKey } = await json(request);
    const all = args.many ?? [args];
    // A batch is all or nothing.
    const isRefused = all.some(({ at }) => world.broken.has(at)) || (all.length > 1 && all.some(isDeclined));
    if (isRefused) return response.writeHead(503).end();
    for (const one of all) world.settled.push({ at: one.at, name: nameOf(one), idempotencyKey });
    await world.onEffect(args);
    const result = args.many ? all.map(resultOf) : resultOf(args);
    response.writeHead(all.some(isDeclined) ? 402 : 200).end(JSON.stringify(result));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(world, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}

test.skipIf(!canRun('redis'))(
  'random runs that are replayed in parts, and killed meanwhile, end as if nothing had failed',
  async ({ open, own, expect }) => {
    const scenario = fc.record({
      shape: fc.oneof(shapes(2), shapes(2, true).map(withoutPauses)),
      picks: fc.array(fc.nat(), { minLength: 2, maxLength: 4 }),
      ways: fc.array(fc.constantFrom('whole', 'item', 'item', 'child', 'itemsOnly'), { minLength: 4, maxLength: 4 }),
    });
    const cases = fc
      .sample(scenario, { seed: SEED, numRuns: WORKFLOWS })
      .map((one, at) => ({ ...one, ...toFiles(one.shape, `w${at}`) }));
    const [site, world] = [await open('redis'), await own(startWorld())];
    const files = cases.flatMap((one) => Object.entries(one.files));
    site.write(
      Object.fromEntries(files.map(([name, text]) => [`workflows/${name}.yaml`, text.replaceAll('"t.do"', '"t.act"')])),
    );
    site.write({ 'actions/t.mjs': ACTION }).env.WORLD = world.url;
    const service = await startService(site, ['ledger']);
    await site.serve(['scheduler']);
    const worker = await site.serve(['worker']);
    await until(async () => (await service.ok('workflows')).data.length === files.length);

    const run = (id, main, at) => service.ok(`workflows/${main}/runs?wait=100`, { id, inputs: { at, sum: 0 } });
    const settledAt = (at) => world.settled.filter((effect) => effect.at.startsWith(`${at}/`));
    for (const one of cases) {
      one.clean = await run(`clean-${one.main}`, one.main, one.main);
      one.expected = settledAt(one.main);
      const places = one.expected.filter((effect) => !isDeclined(effect)).map(({ at }) => at);
      one.broken = places.length > 0 ? [...new Set(one.picks.map((pick) => places[pick % places.length]))] : [];
      for (const place of one.broken) world.broken.add(place);
    }
    world.settled = [];
    await Promise.all(cases.map(({ main }) => run(main, main, main)));

    let replacement;
    world.onEffect = async () => {
      replacement ??= worker.crash().then(() => site.serve(['worker']));
    };
    const replays = [];
    const replay = async (id, body) => {
      const { status, json: answer } = await service.api(`runs/${id}/replay?wait=100`, { body });
      expect([200, 409], answer.detail).toContain(status);
      replays.push(status);
    };
    const inPart = {
      whole: (id) => replay(id, { onward: true }),
      itemsOnly: (id) => replay(id, { itemsOnly: true }),
      async item(id) {
        const item = (await service.ok(`runs/${id}/items?state=dead`)).data.at(-1);
        if (item) await replay(id, { items: [item.id], onward: true });
      },
      async child(id) {
        const child = (await service.ok(`runs/${id}/steps`)).children.find(({ status }) => status === 'failed');
        if (child) await replay(child.id, { onward: true });
      },
    };
    await Promise.all(
      cases.map(async ({ main, broken, ways }) => {
        for (const [round, place] of broken.entries()) {
          world.broken.delete(place);
          await inPart[ways[round]](main);
        }
        await inPart.whole(main);
      }),
    );

    expect(await replacement).toBeDefined();
    expect(replays.filter((status) => status === 200).length).toBeGreaterThan(WORKFLOWS / 2);
    for (const { main, clean, expected, ways } of cases) {
      const { status, output, unseen, error } = await service.ok(`runs/${main}`);
      expect
        .soft({ main, ways, status, output, unseen, error })
        .toEqual({ main, ways, status: 'completed', output: clean.output, unseen: [], error: null });
      // An attempt that the kill or a cancel cut off runs again under its key, and is the same effect.
      const effects = [...new Set(settledAt(main).map(({ name, idempotencyKey }) => `${name} ${idempotencyKey}`))];
      const names = effects.map((effect) => effect.split(' ')[0]);
      expect
        .soft(
          names.filter((name, at) => names.indexOf(name) < at),
          `${ways}`,
        )
        .toEqual([]);
      expect.soft(expected.filter(({ name }) => !names.includes(name))).toEqual([]);
      expect
        .soft([
          main,
          (await service.ok(`runs/${main}/totals`)).dead,
          (await service.ok(`runs/${main}/dead`)).inChildren,
        ])
        .toEqual([main, 0, 0]);
    }
  },
);
