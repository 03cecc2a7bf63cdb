// A short chaos run, and the proof that it can fail.
import path from 'node:path';
import { execaNode } from 'execa';
import { describe, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { ROOT } from '../support/site.js';
import { kindsOfFault } from './faults.js';

/** Seven pauses are one of each workflow that gets paused. */
const FEATURES = ['--pauses', '7', '--bursts', '2', '--bulk', '3'];
const NO_FEATURES = ['--pauses', '0', '--bursts', '0', '--bulk', '0'];

async function chaos(...args) {
  const main = path.join(ROOT, 'test/chaos/main.mjs');
  const { exitCode, stdout, stderr } = await execaNode(main, ['--seed', '1', ...args], { reject: false });
  if (!stdout) throw new Error(stderr);
  return { exitCode, ...JSON.parse(stdout) };
}

describe.runIf(servers).concurrent('chaos', { timeout: 300_000 }, () => {
  test.for([
    ['on Redis', '40', []],
    ['without Redis', '16', ['--without-redis']],
  ])('%s, with every kind of fault once, loses nothing', async ([, runs, flags], { expect }) => {
    const kinds = kindsOfFault({ withoutRedis: flags.length > 0 });
    const report = await chaos(...flags, ...FEATURES, '--runs', runs, '--faults', `${kinds.length}`, '--seconds', '10');
    expect(report).toMatchObject({ violations: [], exitCode: 0, lateResults: 1 });
    expect(report.faults).toEqual(Object.fromEntries(kinds.map((kind) => [kind, 1])));
    expect(Object.keys(report.runs).join(' ')).toBe(
      'batched build debounced diamond doomed limited locked onward order patient repair tick',
    );
    expect(Object.keys(report.pauses).join(' ')).toBe('batched debounced doomed idle order part patient');
    expect(report).toMatchObject({ events: 55, replaysInBulk: 3 });
    expect(report.decisions).toEqual({ cancel: report.runs.doomed, replay: report.runs.repair + report.runs.onward });
  });

  test('fails on a program without the fence', async ({ expect }) => {
    const report = await chaos(
      '--without-fence',
      ...NO_FEATURES,
      '--runs',
      '5',
      '--faults',
      '1',
      '--only',
      'freeze a worker',
    );
    expect(report.violations).toContainEqual(expect.stringMatching(/^fence: .* kept the result of worker/));
    expect(report.exitCode).toBe(1);
  });
});
