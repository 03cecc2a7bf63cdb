// Ten items of a wide fan-out die, and are replayed onward through a second fan-out and a load.
import assert from 'node:assert/strict';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { printRatio, printSamples, turnAbout } from './figures.js';

const [ITEMS, DEAD] = [100_000, 10];

const FILES = {
  'actions/shop.mjs': `
let [calls, isDown] = [{}, true];
export function call({ stage, n }) {
  calls[stage] = (calls[stage] ?? 0) + 1;
  if (isDown && stage === 'fetch' && n % ${ITEMS / DEAD} === 7) throw new Error('it is down');
  return n;
}
export function mend() {
  const made = calls;
  [calls, isDown] = [{}, false];
  return made;
}`,
  'workflows/mend.yaml': 'steps: {mend: {call: shop.mend, result: calls}, done: {return: "${calls}"}}',
  'workflows/load.yaml': `
steps:
  start: {assign: {rows: []}}
  fetch:
    parallel:
      in: \${array.range(${ITEMS})}
      as: n
      concurrencyLimit: 100
      onError: ignore
      shared: [rows]
      steps:
        get: {call: shop.call, args: {stage: fetch, n: "\${n}"}, result: row}
        keep: {assign: {_: "\${array.push(rows, row)}"}}
  enrich:
    parallel:
      in: \${rows}
      as: row
      key: \${row}
      concurrencyLimit: 100
      steps:
        look: {call: shop.call, args: {stage: enrich, n: "\${row}"}}
  save: {call: shop.call, args: {stage: save, n: "\${rows.length}"}, result: saved}
  done: {return: "\${saved}"}`,
};

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function measure(servers) {
  const site = (await Site.create('redis', servers)).write(FILES);
  try {
    const { sdk } = await startService(site);
    const mend = async () => sdk.result((await sdk.start('mend')).id);
    const run = await seconds(async () => {
      await sdk.start('load', {}, { id: 'r' });
      assert.equal(await sdk.result('r'), ITEMS - DEAD);
    });
    assert.deepEqual(await mend(), { fetch: ITEMS, enrich: ITEMS - DEAD, save: 1 });
    const plan = await seconds(async () =>
      assert.equal((await sdk.planReplay('r', { onward: true })).items.dead, DEAD),
    );
    const replay = await seconds(async () => {
      await sdk.replay('r', { onward: true });
      assert.equal(await sdk.result('r'), ITEMS);
    });
    assert.deepEqual(await mend(), { fetch: DEAD, enrich: DEAD, save: 1 });
    return { run, plan, replay };
  } finally {
    await site.close();
  }
}

export async function replay(servers) {
  const { samples } = await turnAbout({ samples: () => measure(servers) });
  const of = (figure) => samples.map((sample) => sample[figure]);
  printSamples(
    `${DEAD} of 100,000 items replayed onward through a second fan-out, with ${2 * DEAD + 1} calls, in seconds`,
    {
      'The run': of('run'),
      'The plan': of('plan'),
      'The replay': of('replay'),
    },
  );
  printRatio('The replay to the run', of('replay'), of('run'));
}
