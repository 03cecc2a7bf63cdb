import { z } from 'zod';
import { cursor, limit, name, ofRun, paging, serial, text } from '../fields.ts';
import type { Group } from '../operation.ts';
import { ITEM_STATES } from '../vocabulary.ts';

export const itemFilter = {
  state: z.enum(ITEM_STATES).optional(),
  stage: text.optional(),
  cause: text.optional(),
  fanOut: text.optional(),
};

const key = text.describe('A whole key, or a whole path as listed, such as "south/0"');

export const LEDGER = {
  'runs.items': {
    summary: "List a run's items",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/items',
    params: ofRun,
    query: z.strictObject({
      ...itemFilter,
      key: key.optional(),
      search: text.optional().describe('A part of its path, in any case'),
      ...paging,
    }),
    output: (view) => view.page(view.item),
    errors: ['not_found'],
  },
  'runs.itemElements': {
    summary: "List a run's items, the dead and the cancelled ones with their elements. Large elements shorten a page",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/elements',
    params: ofRun,
    query: z.strictObject({ ...itemFilter, ...paging }),
    output: (view) => view.page(view.itemWithElement),
    errors: ['not_found'],
  },
  'runs.itemsCsv': {
    summary: "Download a run's items as CSV, the dead and the cancelled ones with their elements' columns",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/items.csv',
    params: ofRun,
    query: z.strictObject(itemFilter),
    output: 'bytes',
    errors: ['not_found'],
  },
  'runs.itemEvents': {
    summary: "List an item's attempts, each with its input and its result",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/items/:item/events',
    params: ofRun.extend({ item: serial.describe("The item's id") }),
    query: z.strictObject(paging),
    output: (view) => view.page(view.attemptRecord.extend(view.attemptValues.shape)),
    errors: ['not_found'],
  },
  'runs.totals': {
    summary: "Add up a whole run's items: by state and stage, the handoffs between stages, and failures by cause",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/totals',
    params: ofRun,
    query: z.strictObject({ causes: limit.default(50).describe('How many causes to list') }),
    output: (view) => view.totals,
    errors: ['not_found'],
  },
  'runs.deadCounts': {
    summary:
      "Count the dead items of a run's children, and those here or below that have died since its last replay began",
    role: 'read',
    scope: 'run',
    route: 'GET /api/v1/runs/:run/dead',
    params: ofRun,
    output: () => z.object({ inChildren: z.int(), sinceReplay: z.int() }),
    errors: ['not_found'],
  },
  'items.list': {
    summary: 'List the items of a run, of a queue or of tracking, all in one shape',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/items/:source/:name',
    params: z.object({
      source: z.enum(['run', 'queue', 'tracking']),
      name: text.describe("A run's id, a queue's name, or a tracked workflow's name"),
    }),
    query: z.strictObject({ state: text.optional(), cursor: text.optional(), limit }),
    output: (view) => view.page(view.anyItem),
    errors: ['not_found'],
  },
  'items.find': {
    summary: 'Look a key up across runs',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/items',
    query: z.strictObject({ key, workflow: name.optional(), cursor: cursor(/^\d{1,9}:/), limit }),
    output: (view) => view.page(view.item.extend({ run: z.string(), workflow: z.string() })),
  },
  'attention.list': {
    summary: 'List what needs a person. The limit is for each kind, and each total is for all that matches',
    role: 'read',
    scope: 'handler',
    route: 'GET /api/v1/attention',
    query: z.strictObject({ run: name.optional(), workflow: name.optional(), limit }),
    output: (view) => view.list(view.attention),
  },
} satisfies Group;
