import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.js';
import { compare, warmed } from './compare.js';
import { bullmq, dbos, stepwell } from './contenders.js';
import { embedded } from './embedded.js';
import { median, peakMebibytes, printRatio, printSamples, turnAbout, undisturbed } from './figures.js';
import { LOAD_ROWS } from './load.js';
import { loadRows } from './load-rows.js';
import { bulk, find } from './operate.js';
import { range } from './peers/serve.js';
import { replay } from './replay.js';
import { restate } from './restate.js';
import { startUp } from './start-up.js';
import { fanOut, latency, manyRuns } from './work.js';
import { workers } from './workers.js';

const LOG_POSITION = "select (pg_current_wal_insert_lsn() - '0/0')::float8 as bytes";

const CONTENDERS = {
  Stepwell: stepwell('redis'),
  'DBOS in process': dbos({ isQueued: false }),
  'DBOS through its queue': dbos({ isQueued: true }),
  'BullMQ alone': bullmq('redis'),
};

function printAgainstPeers(title, samples, least) {
  const [better] = [samples['DBOS in process'], samples['DBOS through its queue']].sort(
    (a, b) => median(b) - median(a),
  );
  printSamples(title, samples);
  printRatio("Stepwell to DBOS's better figure", samples.Stepwell, better, { least });
  printRatio('Stepwell to BullMQ alone', samples.Stepwell, samples['BullMQ alone']);
}

async function wideFanOut(contender, count, meanwhile = async () => {}) {
  const logBytes = async () => (await contender.site.sql(LOG_POSITION))[0].bytes;
  const before = await logBytes();
  let hasEnded = false;
  const [rate, beside] = await Promise.all([
    fanOut(contender, count).finally(() => {
      hasEnded = true;
    }),
    meanwhile().finally(() => assert(!hasEnded, 'the fan-out has ended before the runs beside it')),
  ]);
  return { rate, beside, logged: ((await logBytes()) - before) / count, peak: peakMebibytes(contender.pid) };
}

async function fill(contender) {
  for (const _ of range(100)) {
    await manyRuns(contender);
    await contender.sdk.startMany(
      'sleeper',
      range(1000).map(() => ({})),
    );
  }
  const asleep = async () =>
    (await contender.site.sql("select count(*) from stepwell.tasks where kind = 'sleep'"))[0].count;
  await until(async () => (await asleep()) === '100000', 'the runs are asleep');
}

export const ROWS = {
  restate,

  async runs(servers) {
    const warm = (contender) => manyRuns(contender).then(() => manyRuns(contender));
    printAgainstPeers(
      '1,000 runs of 10 steps, started in one batch, in steps a second',
      await compare(servers, CONTENDERS, warm, manyRuns),
      6,
    );
  },

  async 'fan-out'(servers) {
    const work = (contender) => fanOut(contender, 20_000);
    const warm = async (contender) => {
      for (const end = performance.now() + 4000; performance.now() < end; ) await fanOut(contender, 1000);
    };
    printAgainstPeers(
      '20,000 parallel steps, 100 at a time, in steps a second',
      await compare(servers, CONTENDERS, warm, work),
      5.5,
    );
  },

  async latency(servers) {
    const samples = await compare(
      servers,
      CONTENDERS,
      (one) => latency(one, 300, 0),
      (one) => latency(one, 100),
    );
    printSamples('One run of 10 steps on an idle system, p50 of 100, in milliseconds', samples);
    printRatio('Stepwell to DBOS through its queue', samples.Stepwell, samples['DBOS through its queue'], { most: 1 });
  },

  async million(servers) {
    const warm = (contender) => fanOut(contender, 5000).then(() => latency(contender, 300, 0));
    const withSmallRuns = async (contender) => ({
      idle: await undisturbed(() => latency(contender, 100)),
      ...(await wideFanOut(contender, 1_000_000, () => sleep(30_000).then(() => latency(contender, 50, 1000)))),
    });
    const { few, many } = await turnAbout({
      few: warmed(servers, stepwell('redis'), warm, (contender) => wideFanOut(contender, 100_000)),
      many: warmed(servers, stepwell('redis'), warm, withSmallRuns),
    });
    const [of, ofFew] = [many, few].map((samples) => (figure) => samples.map((sample) => sample[figure]));
    printSamples('One wide fan-out', {
      '100,000 items, a second': ofFew('rate'),
      '1,000,000 items, a second': of('rate'),
      '100,000 items, log bytes each': ofFew('logged'),
      '1,000,000 items, log bytes each': of('logged'),
      'Peak memory at 1,000,000, MiB': of('peak'),
      'A small run alone, ms': of('idle'),
      'A small run beside 1,000,000, ms': of('beside'),
    });
    printRatio('Rate at 1,000,000 to that at 100,000', of('rate'), ofFew('rate'), { least: 0.8 });
    printRatio('Peak memory to 1 GiB', of('peak'), [1024], { most: 1 });
    printRatio('A small run beside it to one alone', of('beside'), of('idle'), { most: 10 });
  },

  async stored(servers) {
    const filled = await stepwell('redis')(servers);
    try {
      await fill(filled);
      await filled.stop();
      const samples = await compare(servers, { Empty: stepwell('redis'), Filled: filled.restart }, manyRuns, manyRuns);
      printSamples(
        '1,000 runs of 10 steps, beside 1,000,000 finished steps and 100,000 sleeping runs, in steps a second',
        samples,
      );
      printRatio('Filled to empty', samples.Filled, samples.Empty, { least: 0.8 });
    } finally {
      await filled.close();
    }
  },

  async postgres(servers) {
    const contenders = { Stepwell: stepwell('postgres'), 'BullMQ alone': bullmq('postgres') };
    const samples = await compare(servers, contenders, (contender) => manyRuns(contender, 300), manyRuns);
    printSamples('1,000 runs of 10 steps without Redis, in steps a second', samples);
    printRatio('Stepwell to BullMQ alone', samples.Stepwell, samples['BullMQ alone'], { least: 1 });
    const wide = await compare(
      servers,
      contenders,
      (one) => fanOut(one, 2000),
      (one) => fanOut(one, 20_000),
    );
    printSamples('20,000 parallel steps without Redis, 100 at a time, in steps a second', wide);
    printRatio('Stepwell to BullMQ alone', wide.Stepwell, wide['BullMQ alone'], { least: 1 });
  },

  embedded,

  workers,

  replay,

  rows: loadRows,

  find,

  bulk,

  ...LOAD_ROWS,

  'start-up': startUp,
};
