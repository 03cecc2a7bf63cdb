import { afterEach, expect, test, vi } from 'vitest';
import { Pace } from '../src/output/pace.ts';
import { describeProgress, progressLine } from '../src/output/progress.ts';

const part = (done, more) => ({ path: 'crawl', total: 10_000, done, failed: 0, running: 1, ...more });

/** The speed after the last of these `[seconds, done]`. */
function speedAfter(samples) {
  const pace = new Pace();
  return samples.map(([seconds, done]) => pace.note(part(done), seconds * 1000)).at(-1);
}
const steady = (from, to, doneAt) => Array.from({ length: to - from + 1 }, (_, at) => [from + at, doneAt(from + at)]);

afterEach(() => {
  vi.restoreAllMocks();
  vi.resetModules();
});

test.for([
  ['nothing at first', steady(0, 0, () => 50), '50 of 10,000 done'],
  ['what a resumed run did before does not count', steady(0, 2, (s) => 5000 + 100 * s), '100/s, 48s left'],
  ['the pace of late', [...steady(0, 9, (s) => 500 * s), ...steady(10, 60, (s) => 4900 + 10 * s)], '10/s, 7m30s left'],
  ['a stall', steady(0, 20, (s) => 100 * Math.min(s, 2)), '10/s, 16m20s left'],
  ['slow items', steady(0, 600, (s) => 9980 + Math.floor(s / 120)), '30/h, 30m left'],
  ['a loop that starts over', [[0, 9000], ...steady(1, 3, (s) => 1000 * s)], '1,000/s, 7s left'],
])('the rate and the time left: %s', ([, samples, ending]) => {
  const text = describeProgress(part(samples.at(-1)[1]), speedAfter(samples));
  expect(text.slice(-ending.length)).toBe(ending);
});

test('a line fits its window, and keeps the counts and the time left', () => {
  const progress = part(2500, { path: '取得/pages', failed: 3, running: 20 });
  const at = (columns) => progressLine(progress, { perSecond: 250, leftMs: 30_000 }, columns);
  expect([80, 72, 50, 40, 32].map(at)).toEqual([
    '取得/pages  2,500 of 10,000 done, 3 failed, 20 running, 250/s, 30s left ━━──────',
    '取得/pages  2,500 of 10,000 done, 3 failed, 20 running, 250/s, 30s left',
    '2,500/10,000, 3 failed, 250/s, 30s left',
    '2,500/10,000, 3 failed, 250/s, 30s left',
    '2,500/10,000, 3 failed, 30s left',
  ]);
});

test('away from a terminal, lines of progress are plain and come ever more seldom', async () => {
  const lines = [];
  let nowMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => lines.push([nowMs / 1000, text]));
  const narrator = new (await import('../src/output/narrator.ts')).Narrator();
  for (; nowMs <= 90_000; nowMs += 200)
    narrator.tell({ run: { finishedAt: null, progress: [part(nowMs / 10)] }, attempts: [], logs: [] });
  expect(lines.map(([seconds]) => seconds)).toEqual([2, 6, 14, 30, 60, 90]);
  expect(lines[0][1]).toBe('… crawl: 200 of 10,000 done, 100/s, 1m38s left\n');
});
