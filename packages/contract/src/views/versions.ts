import { z } from 'zod';
import { flag, int, type Of, someText, text, texts, time } from './basics.ts';

export const version = z.object({
  ...{ workflow: text, version: text, file: text },
  build: someText.describe('The build that its runs are pinned to'),
  isCurrent: flag.describe('New runs get it, and an upgrade moves runs to it'),
  current: someText.describe("Its workflow's current version. Null where that has no current file"),
  unfinished: int.describe('Its runs that have not ended'),
  oldestAt: time.describe('When the first of those was submitted'),
  newestAt: time.describe('When the last was'),
});

export const upgraded = z.object({
  run: text,
  from: text.describe('The version that it had'),
  to: text.describe('The same, where it had the current one already'),
  build: someText.describe("The new version's"),
  notes: texts.describe('What the new version does not do to this run as it would to a new one, a sentence each'),
});
export type UpgradeView = Of<typeof upgraded>;
