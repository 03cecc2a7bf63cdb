// How much of their slots several workers keep busy with short steps.
import { compare } from './compare.js';
import { fanOutOf, fleet } from './contenders.js';
import { busyShare, median, printRatio, printSamples } from './figures.js';
import { fanOut, manyRuns } from './work.js';

const SLOTS = 20;
const STEP_MS = 20;
const ITEMS_EACH = 4000;
const RUNS_EACH = 250;

const FILES = {
  // Far more items are ready than there are slots, so the limit holds no worker back.
  'workflows/fan-out.yaml': fanOutOf(250),
  'actions/bench.mjs': `import { setTimeout as sleep } from 'node:timers/promises';
    export const increment = ({ n }) => sleep(${STEP_MS}, n + 1);`,
};

export async function workers(servers) {
  for (const count of [1, 2, 4]) {
    const measure = async (contender) => ({
      Runs: await busyShare(() => manyRuns(contender, count * RUNS_EACH)),
      'One fan-out': await busyShare(() => fanOut(contender, count * ITEMS_EACH)),
    });
    const { all } = await compare(servers, { all: fleet(count, SLOTS, FILES) }, measure, measure);
    for (const work of ['Runs', 'One fan-out']) {
      const [rates, busy] = ['figure', 'busy'].map((figure) => all.map((sample) => sample[work][figure]));
      printSamples(`Steps of ${STEP_MS} ms on ${count} × ${SLOTS} slots, in steps a second`, { [work]: rates });
      printRatio('That to what the slots allow', rates, [(count * SLOTS * 1000) / STEP_MS], { least: 0.8 });
      console.log(`  The cores were busy for ${Math.round(100 * median(busy))}% of the time`);
    }
  }
}
