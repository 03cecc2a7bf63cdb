// npm run chaos: see docs/reliability.md.
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { chaos } from './chaos.js';
import { kindsOfFault } from './faults.js';

const SECONDS_PER_FAULT = 2.4;

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const { values } = parseArgs({
    options: {
      seed: text,
      runs: text,
      faults: text,
      only: text,
      seconds: text,
      logs: text,
      soak: flag,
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
  const kinds = kindsOfFault({ withoutRedis });
  if (values.only !== undefined && !kinds.includes(values.only))
    throw new Error(`--only takes one of: ${kinds.join(', ')}.`);
  const faults = number('faults', 100);
  return {
    seed: number('seed', randomInt(1e6)),
    runs: number('runs', 2000),
    faults,
    kinds: values.only ? [values.only] : kinds,
    seconds: Math.max(1, number('seconds', faults * SECONDS_PER_FAULT)),
    logs: values.logs,
    soak: values.soak,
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
