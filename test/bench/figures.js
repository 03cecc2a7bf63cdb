import fs from 'node:fs';

export const ROUNDS = Number(process.env.ROUNDS ?? 3);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Measures each entry `rounds` times, turn about, and gives the samples under the same names. */
export async function turnAbout(measures, rounds = ROUNDS) {
  const samples = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round < rounds; round += 1)
    for (const [name, measure] of Object.entries(measures)) samples[name].push(await measure());
  return samples;
}

const MOST_STOLEN = 0.02;
const REPEAT_WITHIN_MS = 15_000;

/** Linux counts the time for which a virtual machine's host gave its processors to others. */
function readTicks() {
  const ticks = fs.readFileSync('/proc/stat', 'utf8').split(/\s+/).slice(1, 9).map(Number);
  return { idle: ticks[3] + ticks[4], stolen: ticks[7], all: ticks.reduce((sum, one) => sum + one) };
}

/** The figure, and the share of the processors' time that was not idle meanwhile. */
export async function busyShare(measure) {
  const [before, figure, after] = [readTicks(), await measure(), readTicks()];
  return { figure, busy: 1 - (after.idle - before.idle) / (after.all - before.all) };
}

/** For a short time, measures again while the host takes time from this machine, and keeps the least disturbed figure, good or bad. */
export async function undisturbed(measure) {
  let best = { stolen: Number.POSITIVE_INFINITY };
  for (const end = performance.now() + REPEAT_WITHIN_MS; best.stolen > MOST_STOLEN && performance.now() < end; ) {
    const [before, figure, after] = [readTicks(), await measure(), readTicks()];
    const stolen = (after.stolen - before.stolen) / (after.all - before.all);
    if (stolen < best.stolen) best = { figure, stolen };
  }
  if (best.stolen > MOST_STOLEN) console.error(`The host took ${format(best.stolen * 100)}% of one sample's time.`);
  return best.figure;
}

const format = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

export function printSamples(title, samples) {
  console.log(`\n${title}`);
  for (const [name, values] of Object.entries(samples)) {
    const spread = `${format(Math.min(...values))}–${format(Math.max(...values))}`;
    console.log(`  ${name.padEnd(34)} ${format(median(values)).padStart(7)}  (${spread})`);
  }
}

/** `reach` is `{least}` or `{most}`, or absent where the ratio is only for comparison. */
export function printRatio(name, samples, yardstick, { least, most } = {}) {
  const ratio = median(samples) / median(yardstick);
  const aim = least ? `at least ${least}` : `at most ${most}`;
  const verdict =
    (least ?? most) ? `, for ${aim}: ${(least ? ratio >= least : ratio <= most) ? 'reached' : 'MISSED'}` : '';
  console.log(`  ${name}: ${ratio.toFixed(2)}${verdict}`);
}

/** Linux keeps a process's highest resident size. */
export const peakMebibytes = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
