// What load and faults elsewhere cost the work beside them.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { startService } from '../support/service.js';
import { get, Site } from '../support/site.js';
import { until } from '../support/until.js';
import { stepwell } from './contenders.js';
import { peakMebibytes, printRatio, printSamples, turnAbout } from './figures.js';
import { range } from './peers/serve.js';
import { manyRuns } from './work.js';

const ACTIONS = `
  import { randomBytes } from 'node:crypto';
  import { setTimeout as sleep } from 'node:timers/promises';
  export const large = () => randomBytes(7_500_000).toString('base64');
  export async function slow({ seconds, isCulprit }) {
    if (isCulprit) setTimeout(() => { throw new Error('stray'); }, 1000);
    await sleep(seconds * 1000);
  }`;

const fanOut = (count, step) =>
  `steps: {each: {parallel: {in: "\${array.range(${count})}", as: n, concurrencyLimit: ${count}, onError: ignore, steps: {a: ${step}}}}}`;

async function onSite(servers, files, work) {
  const site = (await Site.create('redis', servers)).write({ 'actions/load.mjs': ACTIONS, ...files });
  return work(site).finally(() => site.close());
}

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const LOAD_ROWS = {
  async 'idle-transaction'(servers) {
    const after40000 = (isHeld) => async () => {
      const contender = await stepwell('postgres')(servers);
      const held = isHeld && (await contender.site.hold('select pg_current_xact_id()'));
      try {
        for (const _ of range(4)) await manyRuns(contender);
        return await manyRuns(contender);
      } finally {
        if (held) await held.close();
        await contender.close();
      }
    };
    const samples = await turnAbout({ Alone: after40000(false), 'Beside an idle transaction': after40000(true) });
    printSamples('1,000 runs of 10 steps without Redis, after 40,000 steps, in steps a second', samples);
    printRatio('Beside it to alone', samples['Beside an idle transaction'], samples.Alone, { least: 0.5 });
  },

  async fairness(servers) {
    const slow = 'steps: {a: {call: load.slow, args: {seconds: 2}}}';
    const quiet = () =>
      onSite(servers, { 'workflows/busy.yaml': slow, 'workflows/quiet.yaml': slow }, async (site) => {
        const { sdk } = await startService(site, ['--concurrency', '20']);
        for (const _ of range(10)) await sdk.startMany('busy', Array(1000).fill({}));
        return (await seconds(async () => sdk.result((await sdk.start('quiet', {})).id))) - 2;
      });
    const samples = await turnAbout({ 'Its wait': quiet });
    printSamples('One step of 2 s behind 10,000 of another workflow on 20 slots, in seconds', samples);
    printRatio("Its wait to one step's time", samples['Its wait'], [2], { most: 1.5 });
  },

  async culprit(servers) {
    const files = { 'w.yaml': fanOut(201, '{call: load.slow, args: {seconds: 10, isCulprit: "${n == 100}"}}') };
    const all = () =>
      onSite(servers, files, async (site) => {
        await site.serve(['scheduler']);
        const { child } = await site.serve(['worker', '--concurrency', '250']);
        const replaced = child.then(() => site.serve(['worker', '--concurrency', '250']));
        const took = await seconds(() => site.cli('run', 'w.yaml', '--id', 'w'));
        await replaced;
        assert.equal((await site.json('items', 'w', '--state', 'dead', '--json')).length, 1);
        return took;
      });
    const samples = await turnAbout({ 'Until all have ended': all });
    printSamples('200 steps of 10 s beside one with a stray exception, in seconds', samples);
    printRatio("That to one step's time", samples['Until all have ended'], [10], { most: 12 });
  },

  async 'large-results'(servers) {
    const body = randomBytes(7_500_000).toString('base64');
    const measure = (step, isHttp) => () =>
      onSite(servers, { 'w.yaml': fanOut(250, step) }, async (site) => {
        const { child } = await site.serve(['--concurrency', '250']);
        const run = site.cli('run', 'w.yaml', '--id', 'w');
        if (isHttp) await until(() => site.witness.held().length === 250);
        const bytes = Buffer.from(body);
        for (const request of site.witness.held()) request.answer(bytes);
        await run;
        assert.equal((await site.sql("select from stepwell.items where state = 'completed'")).length, 250);
        const [{ size }] = await site.sql('select pg_database_size(current_database())::float8 as size');
        await site.sql('truncate stepwell.history');
        return { peak: peakMebibytes(child.pid), stored: size / 1e6 };
      });
    const samples = await turnAbout({
      'an action': measure('{call: load.large}'),
      'HTTP, all at once': measure(get('large?hold=go'), true),
    });
    for (const [source, all] of Object.entries(samples)) {
      const [peaks, stored] = ['peak', 'stored'].map((figure) => all.map((sample) => sample[figure]));
      const figures = { 'Peak memory, MiB': peaks, 'The database, MB': stored };
      printSamples(`250 results of 10 MB that nothing reads, from ${source}`, figures);
      printRatio('Peak memory to 1 GB', peaks, [954], { most: 1 });
      printRatio('The database to the data', stored, [2500], { most: 1.3 });
    }
  },
};
