// The console's parts that need no browser.
import { test } from 'vitest';
import { reaches } from '../../packages/engine/src/scope.ts';
import { allows } from '../../services/console/src/grants.ts';
import { duration, exactly, relative } from '../../services/console/src/words.ts';

test("the console reads a grant's globs as the service does", ({ expect }) => {
  const globs = [
    '*',
    'a',
    'a*',
    '*b',
    'a*b*b',
    '?',
    'a?',
    'a.b',
    '[a-c]*',
    '[!a]',
    '[]a]',
    '[a-]',
    '[',
    '[!]',
    '[^a]',
    'é?',
  ];
  const names = [
    'a',
    'A',
    'b',
    'ab',
    'abb',
    'a.b',
    'axb',
    'cab',
    'd',
    ']',
    '-',
    '[',
    '!',
    '^',
    'é😀',
    '😀',
    'script:a',
  ];
  for (const glob of globs)
    expect(
      names.filter((name) => allows([{ role: 'run', workflows: [glob] }], 'run', name)),
      glob,
    ).toEqual(names.filter((name) => reaches([glob], name)));
});

test('a length of time is rounded to the nearest, in two units', ({ expect }) => {
  const [minute, hour] = [60_000, 3_600_000];
  const lengths = [0, 999.6, 1240, 59_400, 59_600, 119_000, hour - 400, 90 * minute, 24 * hour - 20_000, 46 * hour];
  expect(lengths.map(duration)).toEqual(['0ms', '1s', '1.2s', '59s', '1m', '1m 59s', '1h', '1h 30m', '1d', '1d 22h']);
  expect([300, -1900, -119_000, 46 * hour - 1].map(relative)).toEqual(['now', '2s ago', '2m ago', 'in 1d 22h']);
});

test("an exact time leaves out only today's date and this year", ({ expect }) => {
  const now = new Date(2031, 2, 5, 12);
  const moments = [new Date(2031, 2, 5, 0, 1, 2), new Date(2031, 2, 4, 23), new Date(2030, 2, 5, 9)];
  expect(moments.map((at) => exactly(at, now))).toEqual(['00:01:02', '4 Mar 23:00:00', '5 Mar 2030 09:00:00']);
});
