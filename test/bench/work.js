// Each of these checks its results, and gives a figure.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { STEPS } from './contenders.js';
import { median } from './figures.js';
import { range } from './peers/serve.js';

const BETWEEN_RUNS_MS = 10;
const PRODUCERS = 250;

async function stepsPerSecond(count, steps, work) {
  const start = performance.now();
  const results = await work(count);
  const seconds = (performance.now() - start) / 1000;
  assert.equal(results.length, count);
  for (const [n, result] of results.entries()) assert.equal(result, n + steps);
  return (count * steps) / seconds;
}

export const manyRuns = (contender, count = 1000) => stepsPerSecond(count, STEPS, contender.runs);

/** One request for each run, as producers send them. */
export const requests = (contender) =>
  stepsPerSecond(1000, STEPS, async (count) => {
    const [results, numbers] = [[], range(count).values()];
    const produce = async () => {
      for (const n of numbers) results[n] = await contender.run(n);
    };
    await Promise.all(range(PRODUCERS).map(produce));
    return results;
  });

export const fanOut = (contender, count) => stepsPerSecond(count, 1, contender.fanOut);

/** The median milliseconds of runs that follow each other. */
export async function latency(contender, count, betweenMs = BETWEEN_RUNS_MS) {
  const times = [];
  for (const n of range(count)) {
    await sleep(betweenMs);
    const start = performance.now();
    assert.equal(await contender.run(n), n + STEPS);
    times.push(performance.now() - start);
  }
  return median(times);
}
