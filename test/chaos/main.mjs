// npm run chaos: see docs/reliability.md.
import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { parseArgs } from 'node:util';
import { chaos } from './chaos.js';
import { kindsOfFault } from './faults.js';

const SECONDS_PER_FAULT = 2.4;
/** The one process of the embedded mode has to start again after most faults. */
const SECONDS_PER_EMBEDDED_FAULT = 6;
const SECONDS_PER_PAUSE = 5;

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const { values } = parseArgs({
    options: {
      seed: text,
      runs: text,
      faults: text,
      pauses: text,
      bursts: text,
      bulk: text,
      only: text,
      seconds: text,
      logs: text,
      soak: flag,
      embedded: flag,
      'without-fence': flag,
      'without-redis': flag,
    },
  });
  const number = (name, fallback) => {
    if (values[name] === undefined) return fallback;
    if (!/^\d{1,9}$/.test(values[name])) throw new Error(`--${name} takes a whole number, not "${values[name]}".`);
    return Number(values[name]);
  };
  const withoutRedis = values['without-redis'];
  const { embedded, soak } = values;
  if (embedded && soak) throw new Error('--soak needs a second worker, which --embedded cannot have.');
  const kinds = kindsOfFault({ withoutRedis, embedded });
  if (values.only !== undefined && !kinds.includes(values.only))
    throw new Error(`--only takes one of: ${kinds.join(', ')}.`);
  const faults = number('faults', 100);
  const runs = number('runs', 2000);
  const seconds = Math.max(1, number('seconds', faults * (embedded ? SECONDS_PER_EMBEDDED_FAULT : SECONDS_PER_FAULT)));
  return {
    seed: number('seed', randomInt(1e6)),
    runs,
    faults,
    pauses: number('pauses', Math.ceil(seconds / SECONDS_PER_PAUSE)),
    bursts: number('bursts', Math.ceil(seconds / SECONDS_PER_PAUSE)),
    bulk: number('bulk', Math.ceil(runs / 50)),
    kinds: values.only ? [values.only] : kinds,
    seconds,
    logs: values.logs,
    soak,
    embedded,
    withoutRedis,
    withoutFence: values['without-fence'],
  };
}

const resources = [];
const own = async (promised) => {
  resources.push(await promised);
  return promised;
};
const stopping = new AbortController();
// Every burst that is still to come listens for it.
setMaxListeners(0, stopping.signal);
// These listeners stay: execa ends the process at a signal that has no other.
process.on('SIGTERM', () => stopping.abort());
const interrupted = new Promise((_, reject) => process.on('SIGINT', () => reject(new Error('Interrupted.'))));

try {
  const options = readOptions();
  console.error(`Seed ${options.seed}. SIGTERM to process ${process.pid} ends it early, with a verdict.`);
  const report = await Promise.race([
    chaos(options, { own, signal: stopping.signal, tell: console.error }),
    interrupted,
  ]);
  console.log(JSON.stringify(report, null, 2));
  process.exitCode = report.violations.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
} finally {
  stopping.abort();
  for (const resource of resources.reverse()) await (resource.close ?? resource.stop).call(resource);
}
// After an interruption, faults are still waiting for their ends.
process.exit();
