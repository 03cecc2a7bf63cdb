import { GLOB, type Glob, readGlob } from '../entities/glob.ts';
import { DEFAULT_TAG, describeName, isName, type NameRole, toSpacePrefix } from '../entities/names.ts';
import { ENDINGS, RUN_ENDING, TRIGGER } from '../keys/triggers.ts';
import { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { BATCH_INPUTS, GATHERED_FACTS, type InputMap, readFacts, readInputMap, toDottedPath } from './input-map.ts';
import { readSchedule, type Schedule } from './schedule.ts';
import { type Readables, readShaping, type Shaping } from './shaping.ts';
import { readWebhook, shadows, type Webhook } from './webhooks.ts';
import { readSeveral, readWorkflowNames, type WorkflowNames } from './workflow-names.ts';

/** Which events start a run. `topic` is an entity's kind, an event's name, or the status that a run ended with. */
export type EventFilter =
  | { readonly kind: 'event'; readonly topic: string }
  | { readonly kind: 'run'; readonly topic: string; readonly workflows: WorkflowNames }
  | {
      readonly kind: 'entity';
      readonly topic: string;
      readonly tag: string;
      readonly name?: Glob;
      readonly spacePrefix?: string;
    };

export interface Listener extends Shaping {
  readonly filter: EventFilter;
  readonly inputMap: InputMap;
}

/** A deprecated workflow has only its webhooks, which may still signal its runs. */
export interface Triggers {
  /** A delivery goes to the first that admits it. */
  readonly webhooks?: readonly Webhook[];
  readonly schedules?: readonly Schedule[];
  readonly listeners?: readonly Listener[];
  readonly isDeprecated?: true;
}

const MAX_TRIGGERS = 100;
const LEADING_KEYS = ['cron', 'on_kind', 'event', 'run', 'webhook'];
const ALARMING = ['failed', 'rejected'];

/** Keys that would be ignored without another. Not `on_tag`, which editors write into every trigger. */
const NEEDS = {
  ...{ timezone: 'cron', tz: 'cron', catchup: 'cron', overlap: 'cron' },
  ...{ on_name_pattern: 'on_kind', on_space: 'on_kind' },
  ...{ dedupe: 'webhook', signal: 'webhook' },
};

export const ENDING_INPUTS = ['id', 'workflow', 'status', 'error', 'url'];

/** The keys of the variable `trigger`, by the key that makes the trigger. */
const FACTS = {
  cron: ['kind', 'scheduled_at', 'scheduled_date'],
  on_kind: ['kind', 'entity_kref', 'entity_name', 'entity_kind', 'tag', 'revision_kref', 'metadata'],
  event: ['kind', 'name', 'data'],
  run: ['kind', ...ENDING_INPUTS],
};

const READABLES: Readables = {
  variables: ['trigger'],
  hint: 'read a field, as in ${trigger.data.id}',
  pathOf(written) {
    const path = toDottedPath(written).replace(/^trigger\.(?=data(\.|$))/, '');
    return /^data(\.|$)/.test(path) ? path : `data.${path}`;
  },
};

/** Where an entry is a webhook as well, the `when` beside it is the webhook's. */
function readEventShaping(fields: Fields): Shaping {
  const leading = LEADING_KEYS.filter((key) => fields.has(key));
  const isAlone = leading.length === 1 && (fields.has('event') || fields.has('webhook'));
  for (const key of ['debounce', 'batch'].filter((one) => fields.has(one) && !isAlone))
    fields.errorAtKey(key, `"${key}" needs a trigger that is only an "event" or only a "webhook"`);
  if (fields.has('webhook')) return {};
  if (fields.has('event')) return readShaping(() => fields, READABLES);
  if (fields.has('when') && leading.length > 0)
    fields.warnAtKey('when', '"when" does nothing without "event" or "webhook"');
  return {};
}

function factsOf(fields: Fields, { gather }: Shaping): string[] {
  if (gather) return gather.kind === 'batch' ? ['kind', 'name', ...BATCH_INPUTS] : [...FACTS.event, ...GATHERED_FACTS];
  return [...new Set(Object.entries(FACTS).flatMap(([key, names]) => (fields.has(key) ? names : [])))];
}

export function readTriggers(root: Fields): Triggers {
  const { diagnostics } = root;
  const nodes = root.list('triggers') ?? [];
  if (nodes.length > MAX_TRIGGERS) root.errorAtKey('triggers', `a workflow has at most ${MAX_TRIGGERS} triggers`);

  const [schedules, listeners]: [Schedule[], Listener[]] = [[], []];
  const webhooks: Webhook[] = [];
  for (const node of nodes.slice(0, MAX_TRIGGERS)) {
    const fields = readEntry(root, node);
    const shaping = readEventShaping(fields);
    const facts = factsOf(fields, shaping);
    const webhook = readWebhook(root, fields, facts.length > 0);
    const inputMap = facts.length > 0 ? readInputMap(fields, (value) => readFacts(fields, value, facts)) : [];
    const filters = [...readFilters(fields), ...readEndings(fields)];
    listeners.push(...filters.map((filter) => ({ filter, inputMap, ...(filter.kind === 'event' && shaping) })));
    // Where an entry is both, its map is about the event.
    const schedule = readSchedule(fields, filters.length > 0 ? [] : inputMap);
    if (schedule) schedules.push(schedule);
    if (!webhook) continue;
    if (webhooks.some((earlier) => shadows(earlier, webhook)))
      diagnostics.error(
        node.offset,
        'a workflow has at most one webhook for a delivery',
        'tell them apart with "when"',
      );
    webhooks.push(webhook);
  }
  if (root.boolean('deprecated')) return { isDeprecated: true, ...(webhooks.length > 0 && { webhooks }) };
  return {
    ...(webhooks.length > 0 && { webhooks }),
    ...(schedules.length > 0 && { schedules }),
    ...(listeners.length > 0 && { listeners }),
  };
}

/** Editors write empty text for the keys that a trigger does not use. */
function readEntry({ diagnostics }: Fields, node: Node): Fields {
  const isUnused = (key: string, value: Node): boolean =>
    key !== 'on_tag' && value.kind === 'scalar' && value.value === '';
  const used = node.kind === 'map' && new Map([...node.entries].filter(([key, entry]) => !isUnused(key, entry.node)));
  const fields = new Fields(diagnostics, used ? { ...node, entries: used } : node, 'a trigger').only(TRIGGER);
  const leading = LEADING_KEYS.filter((key) => fields.has(key));
  if (leading.length === 0 && used) diagnostics.error(node.offset, `a trigger needs one of ${LEADING_KEYS.join(', ')}`);
  for (const [key, needed] of leading.length > 0 ? Object.entries(NEEDS) : []) {
    if (fields.has(key) && !fields.has(needed)) fields.warnAtKey(key, `"${key}" does nothing without "${needed}"`);
  }
  return fields;
}

function readFilters(fields: Fields): EventFilter[] {
  const read = (key: string, role: NameRole): string | undefined =>
    fields.textThat(key, describeName(role), (written) => isName(role, written));
  const [event, kind] = [read('event', 'event'), read('on_kind', 'kind')];
  const filters: EventFilter[] = event === undefined ? [] : [{ kind: 'event', topic: event }];
  if (kind === undefined) return filters;
  const space = read('on_space', 'space');
  return filters.concat({
    kind: 'entity',
    topic: kind,
    tag: read('on_tag', 'tag') ?? DEFAULT_TAG,
    name: fields.parsed('on_name_pattern', GLOB, readGlob),
    spacePrefix: space && toSpacePrefix(space),
  });
}

function readEndings(fields: Fields): EventFilter[] {
  const run = fields.map('run')?.only(RUN_ENDING);
  if (!run) return [];
  const workflows = readWorkflowNames(run) ?? { names: [], patterns: [readGlob('*') as Glob] };
  const statuses = readSeveral(run, 'status', `one of ${ENDINGS.join(', ')}`, (written) =>
    ENDINGS.find((status) => status === written),
  );
  return (statuses ?? ALARMING).map((topic) => ({ kind: 'run', topic, workflows }));
}

/** A file whose only triggers are webhooks that signal needs no steps. */
export function onlySignals({ schedules, listeners, webhooks, isDeprecated }: Triggers): boolean {
  return isDeprecated || (!schedules && !listeners && webhooks?.every(({ signal }) => signal)) || false;
}
