import { messageOf } from '@stepwell/actions';
import { compilePattern, decode, encode, type Limits, ValueError, type ValueMap } from '@stepwell/expressions';
import { type Listener, parseKref, type Rule, type Shaping } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import {
  type EventRow,
  holdEvent,
  listBrokenFiles,
  listListeners,
  type PublishedTrigger,
  recordFiring,
  takeEvents,
} from '@stepwell/store';
import { type Lineage, lineageOf } from '../admission/lineage.ts';
import type { Engine } from '../engine.ts';
import { reaches, type Scope } from '../scope.ts';
import { gatheringKey, passes } from './conditions.ts';
import { describeEnding, hearsOf, lineageAfter } from './endings.ts';
import { checkBatchable, gatherEvent } from './gather.ts';
import { tellGathered } from './gatherings.ts';
import { type Firing, hasSoundInputs, type Launch, launching } from './launch.ts';

type Listening = Extract<Rule, { filter: unknown }>;
type Filter = Listening['filter'];

const BATCH = { events: 50, bytes: 4 * 1024 * 1024 };
/** A trigger takes events from this long before it was published: only a scheduler publishes, and none may have run. */
const LOOK_BACK_MS = 24 * 60 * 60 * 1000;

/** For each kind of event, the fact that names it to people, and the one whose keys fill inputs. */
const FACTS: Record<'entity' | 'event', { readonly subject: string; readonly offered: string }> = {
  entity: { subject: 'revision_kref', offered: 'metadata' },
  event: { subject: 'name', offered: 'data' },
};

function urlOf(facts: ValueMap): string | undefined {
  const data = facts.get('data');
  const url = data instanceof Map && data.get('url');
  return typeof url === 'string' ? url : undefined;
}

/** Beyond its kind and its topic. */
function matches(workflow: string, filter: Filter, facts: ValueMap, lineage: Lineage): boolean {
  if (filter.kind === 'url-match') {
    const url = urlOf(facts);
    return url !== undefined && compilePattern(filter.glob.regex).test(url);
  }
  if (filter.kind === 'run') return hearsOf(workflow, filter.workflows, facts, lineage);
  if (filter.kind === 'event') return true;
  const { space = '', name = '' } = parseKref(String(facts.get('entity_kref'))) ?? {};
  return (
    facts.get('tag') === filter.tag &&
    `${space}/`.startsWith(filter.spacePrefix ?? '') &&
    (!filter.name || compilePattern(filter.name.regex).test(name))
  );
}

function isOffered({ at, files }: EventRow, { since, active_since, file }: PublishedTrigger): boolean {
  const from = Math.max(since.getTime() - LOOK_BACK_MS, active_since?.getTime() ?? 0);
  return from <= at.getTime() && (!files || files.includes(file));
}

/**
 * Starts the runs of the oldest events, in the transaction that removes them. Says whether there were any. While a file
 * is broken they are held as well, to be offered to its triggers once it is mended.
 */
export function dispatchEvents(engine: Engine): Promise<boolean> {
  return launching(engine, async (launch) => {
    const { db } = launch;
    const events = await takeEvents(db, BATCH.events, BATCH.bytes);
    const broken = await listBrokenFiles(db);
    const listening = new Map<string, PublishedTrigger[]>();
    for (const event of events) {
      const key = `${event.kind} ${event.topic}`;
      const triggers = listening.get(key) ?? (await listListeners(db, event.kind, event.topic));
      listening.set(key, triggers);
      const heard = new Set(event.heard);
      const offered = triggers.filter((trigger) => isOffered(event, trigger));
      if (offered.length > 0) await dispatch(engine, launch, event, offered, heard);
      const files = broken.filter((file) => !event.files || event.files.includes(file));
      if (files.length > 0) await holdEvent(db, { ...event, files, heard: [...heard] });
    }
    return events.length > 0;
  });
}

type Verdict = { readonly key?: string | null; readonly refusal?: Failure };

/** Undefined where `when` turns the event away. One that cannot be judged gets a rejected run, so it is neither lost nor in the way. */
function judge(shaping: Shaping, facts: ValueMap, limits: Limits, time: Date): Verdict | undefined {
  const surroundings = { limits, now: time.getTime() };
  try {
    if (!passes(shaping, facts, surroundings)) return undefined;
    if (shaping.gather?.kind === 'batch') checkBatchable(facts.get('data') ?? null, limits);
    return { key: shaping.gather && gatheringKey(shaping.gather, facts, surroundings) };
  } catch (error) {
    return { refusal: { code: error instanceof ValueError ? error.code : 'internal', message: messageOf(error) } };
  }
}

/** A workflow hears of an event once. Of several of its rules that match, the first gives the inputs. */
async function dispatch(
  { definitions, publicUrl, limits }: Engine,
  { db, now, start }: Launch,
  { once, depth, ...event }: EventRow,
  triggers: readonly PublishedTrigger[],
  heard: Set<string>,
): Promise<void> {
  const facts = decode(event.facts) as ValueMap;
  const lineage = lineageOf(event.source);
  const { scope }: { scope?: Scope } = JSON.parse(event.source ?? '{}');
  for (const { workflow, definition, rule } of triggers) {
    const listener = JSON.parse(rule) as Listening;
    const { filter, inputMap, inputJson, gather } = listener;
    if (heard.has(workflow) || !reaches(scope, workflow) || !matches(workflow, filter, facts, lineage)) continue;
    const verdict = judge(listener, facts, limits, now);
    if (!verdict) continue;
    heard.add(workflow);
    if (once !== null && !(await recordFiring(db, once, workflow))) continue;
    const { key = null, refusal } = verdict;
    const data = facts.get('data') ?? null;
    const { program } = await definitions.get(db, definition);
    // A replay of the rejected run gives the workflow what it expects: a burst or a batch of one.
    const alone = gather && tellGathered(gather, { topic: event.topic, key: encode(key), count: 1 }, [data]);
    const firing = {
      definition,
      program,
      inputMap,
      inputJson,
      depth,
      refusal,
      ...tell(filter, facts, lineage, publicUrl),
      ...alone,
    };
    // An event with wrong inputs never replaces a sound one.
    if (gather && !refusal && (gather.kind === 'batch' || hasSoundInputs(firing, limits))) {
      const arrival = { workflow, definition, trigger: listener as Listener, key, data, depth, lineage };
      await gatherEvent(db, limits, now, gather, arrival);
    } else await start(firing);
  }
}

/** What a run learns of the event that starts it. */
function tell(
  filter: Filter,
  facts: ValueMap,
  lineage: Lineage,
  publicUrl: string,
): Pick<Firing, 'cause' | 'facts' | 'offered' | 'lineage'> {
  if (filter.kind === 'url-match') {
    const more = Object.entries({ kind: filter.kind, url: urlOf(facts) ?? null, pattern: filter.pattern });
    return tell({ kind: 'event', topic: '' }, new Map([...facts, ...more]), lineage, publicUrl);
  }
  const { kind, topic } = filter;
  if (kind !== 'run') {
    const { subject, offered } = FACTS[kind];
    return { cause: { kind, subject: String(facts.get(subject)) }, facts, offered: facts.get(offered), lineage };
  }
  const offered = describeEnding(facts, topic, publicUrl);
  const cause = { kind, subject: String(facts.get('id')) };
  return { cause, facts: new Map([['kind', kind], ...offered]), offered, lineage: lineageAfter(topic, lineage) };
}
