import { z } from 'zod';
import { counts, flag, int, type Of, someText, someTime, text, texts, time } from './basics.ts';

const named = { id: text, title: text };

const link = z.object({
  to: z.enum(['queue', 'ledger', 'run', 'summary', 'script', 'runbook']),
  filter: z.record(text, text.optional()).describe('For a list, it has the names of its query'),
});
export type Link = Of<typeof link>;

const links = z.array(link);
const queued = z.object({ pending: int, checkedOut: int, dead: int });
const queue = queued.extend({ name: text, exists: flag, link });
const pools = z.array(z.object({ name: text, status: text, layer: someText, concurrency: int.nullable(), link }));
const items = z.object({
  ...{ total: int, states: counts },
  waiting: int.describe('Pending or ready for a retry, in a queue or not'),
  ledgerOnly: int.describe('At least this many of those are in no queue'),
});
const slice = z.object({ ...named, stages: texts, queues: texts, ledger: items, queued, links });
const concern = z.object({ severity: text, message: text, link });
const lastStart = z
  .object({ id: text, status: text, error: someText, createdAt: time })
  .nullable()
  .describe("The entry script's newest run");
const moduleStatus = z.enum(['not_attempted', 'in_progress', 'completed', 'cancelled', 'failed']);
const module = z.object({ name: text, status: moduleStatus, total: int, states: counts, link });

const summary = z.object({
  ...{ ...named, summary: someText, system: someText, pipeline: someText },
  workflow: z.object({ name: someText, active: someText, isRight: flag }),
  start: z.object({ entryScript: someText, isEnabled: flag, reason: someText }),
});

export const dashboardList = z.object({
  data: z.array(summary.extend({ needsAttention: flag })),
  systems: z.array(z.looseObject({ id: text, title: text.optional() })).describe('As in workflow-map.json'),
  faults: texts,
});
export type DashboardList = Of<typeof dashboardList>;

export const dashboard = summary.extend({
  lastStart,
  runbook: z.array(z.object({ title: text, paragraphs: texts })),
  preflight: z.array(z.object({ id: text, status: z.enum(['pass', 'warn', 'fail', 'skipped']), message: text })),
  ledger: z.object({
    ...{ source: z.enum(['scripts', 'run']), workflow: someText, isRequired: flag, attention: z.array(concern) },
    run: z.object({ id: text, status: text, startedAt: someTime }).nullable(),
    scope: z.object({ workflow: text.optional(), run: text.optional() }).describe('What the counts cover'),
  }),
  ...{ queues: z.array(queue), pools },
  stages: z.array(items.extend({ stage: text, link })),
  phases: z.array(slice.extend({ pools })),
  focusAreas: z.array(slice.extend({ actions: texts })),
  handoffs: z.array(
    z.object({
      ...{ from: text, to: text, upstream: items.extend({ left: int }), downstream: items.extend({ reached: int }) },
      ...{ stuck: int, queue: queue.nullable(), links },
    }),
  ),
  moduleGroups: z.array(z.object({ ...named, role: someText, modules: z.array(module) })),
  attention: z.array(
    concern.extend({ about: z.enum(['start', 'ledger', 'phase', 'stage', 'handoff', 'module', 'queue']), id: text }),
  ),
  actions: z.array(
    z.object({
      ...{ ...named, kind: z.enum(['start', 'resume-workers', 'open-queue', 'open-ledger', 'open-script']) },
      ...{ targetConsole: someText, isEnabled: flag, reason: someText, link: link.nullable() },
      pools: texts.describe('Those that it would resume now'),
    }),
  ),
  ...{ links, relatedConsoles: texts, faults: texts },
});
export type DashboardView = Of<typeof dashboard>;
