import { z } from 'zod';
import { counts, flag, int, text, texts, time } from './basics.ts';

export const liveProcess = z.object({
  ...{ id: text, role: z.enum(['worker', 'scheduler']), host: text, pid: int, labels: texts },
  ...{ running: int.describe('The tasks that it holds'), startedAt: time, heartbeatAt: time },
});

export const pruneReport = z.object({
  before: time,
  counts: counts.describe('By kind, such as runs, history, logs, items and files'),
  hasMore: flag.describe('The same request would delete more'),
});
