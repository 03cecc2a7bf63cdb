import { z } from 'zod';
import { counts, flag, int, type Of, someText, someTime, text, texts, time } from './basics.ts';

export const liveProcess = z.object({
  ...{ id: text, role: z.enum(['worker', 'scheduler']), host: text, pid: int, labels: texts, build: someText },
  ...{ running: int.describe('The tasks that it holds'), startedAt: time, heartbeatAt: time },
});

export const build = z.object({
  ...{ name: text, isCurrent: flag, publishedAt: someTime, workers: int },
  unfinished: int.describe('Its runs that have not ended'),
  failed: int.describe('Its failed runs, whose replay needs its workers unless it has a corrected file'),
  workflows: texts.describe('The workflows whose new runs go to it'),
  isDrained: flag.describe('It has no unfinished run and gets no new one, so its workers can be stopped'),
});
export type BuildView = Of<typeof build>;

export const pruneReport = z.object({
  before: time,
  counts: counts.describe('By kind, such as runs, history, logs, items and files'),
  hasMore: flag.describe('The same request would delete more'),
});
