// Starts the runs that gathered events wait for.
import { decode, type Value, type ValueMap } from '@stepwell/expressions';
import type { Gather, Listener, Program, Webhook } from '@stepwell/language';
import * as store from '@stepwell/store';
import type { Engine } from '../engine.ts';
import { triggerDigest } from './gather.ts';
import { type Firing, launching } from './launch.ts';

const BATCH = { runs: 50, bytes: 4 * 1024 * 1024 };

function findTrigger({ listeners = [], webhooks = [] }: Program, digest: string): Listener | Webhook | undefined {
  return [...listeners, ...webhooks].find((trigger) => triggerDigest(trigger) === digest);
}

/** Why no trigger may start the workflow now, if that is so. `published` is its current version. */
export async function whyStopped(
  db: store.Db,
  workflow: string,
  published: Program | undefined,
): Promise<string | undefined> {
  if (!published) return `${workflow} is no longer published`;
  if (published.isDeprecated) return `${workflow} is deprecated, so no trigger starts it`;
  const folder = await store.findInactiveLayer(db, workflow);
  return folder ? `${workflow} is in the folder ${folder}, which is not active` : undefined;
}

/** The published version runs if it still has the trigger. Any other might not know what to do with these events. */
async function chooseVersion(
  { definitions }: Engine,
  db: store.Db,
  { workflow, trigger, definition }: store.GatheringRow,
): Promise<Pick<Firing, 'definition' | 'program' | 'refusal'>> {
  const hash = await store.findWorkflow(db, workflow);
  const published = hash === undefined ? undefined : (await definitions.get(db, hash)).program;
  const message = await whyStopped(db, workflow, published);
  if (hash && published && !message && findTrigger(published, trigger)) return { definition: hash, program: published };
  const { program } = await definitions.get(db, definition);
  return { definition, program, refusal: message ? { code: 'not_callable', message } : undefined };
}

/** What a run learns of its events. */
export function tellGathered(
  gather: Gather | undefined,
  { topic, key, count }: Pick<store.GatheringRow, 'topic' | 'key' | 'count'>,
  events: Value[],
): Pick<Firing, 'facts' | 'offered' | 'inputs'> {
  const isBatch = gather?.kind === 'batch';
  const source = Object.entries<Value>(topic === null ? { kind: 'webhook' } : { kind: 'event', name: topic });
  const group = Object.entries({ key: decode(key), count, ...(isBatch && { events }) });
  const facts: ValueMap = new Map([...source, ...group]);
  const [last = null] = events;
  if (isBatch) return { facts, offered: new Map(group) };
  return topic === null ? { facts, inputs: last as ValueMap } : { facts: facts.set('data', last), offered: last };
}

/** Starts the runs of the gatherings that are due, in the transaction that removes them. Says whether there were any. */
export function fireGatherings(engine: Engine): Promise<boolean> {
  return launching(engine, async ({ db, start }) => {
    // A dispatch locks gatherings and rate limits in another order, and a publishing changes which version runs.
    await store.lockEvents(db);
    const due = await store.lockDueGatherings(db, BATCH.runs);
    let bytes = 0;
    for (const row of due) {
      const version = await chooseVersion(engine, db, row);
      const { inputMap = [], gather } = findTrigger(version.program, row.trigger) ?? {};
      const events = await store.takeGathering(db, row.id);
      const values = events.map(({ data }) => decode(data));
      await start({
        ...version,
        ...tellGathered(gather, row, values),
        inputMap,
        cause: { kind: 'event', subject: row.topic ?? `/hooks/${encodeURIComponent(row.workflow)}` },
        depth: row.depth,
        lineage: JSON.parse(row.lineage),
        ref: events.at(-1)?.ref ?? undefined,
        startedBy: events.at(-1)?.sender ?? undefined,
      });
      bytes += row.weight;
      if (bytes >= BATCH.bytes) break;
    }
    return due.length > 0;
  });
}
