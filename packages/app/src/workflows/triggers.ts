import type { TriggerView } from '@stepwell/contract';
import { type Engine, triggerDigest } from '@stepwell/engine';
import { type Listener, nextTick, type Rule, type Webhook } from '@stepwell/language';
import * as store from '@stepwell/store';

function describe(rule: Rule, now: Date, isActive: boolean): Pick<TriggerView, 'kind' | 'on' | 'timezone' | 'nextAt'> {
  if ('filter' in rule) {
    const { filter } = rule;
    return { kind: filter.kind, on: 'topic' in filter ? filter.topic : filter.pattern, nextAt: null };
  }
  const { schedule } = rule;
  const tick = isActive ? nextTick(schedule, now.getTime()) : undefined;
  const nextAt = tick === undefined ? null : new Date(tick).toISOString();
  return { kind: 'cron', on: schedule.expression, timezone: schedule.zone, nextAt };
}

const hookOf = (workflow: string) =>
  ({ kind: 'webhook', on: `/hooks/${encodeURIComponent(workflow)}`, nextAt: null }) as const;

/** Those of every layer, or only those that start one workflow. */
export async function listTriggers({ db, definitions }: Engine, only?: string): Promise<TriggerView[]> {
  const [now, active] = [await store.readClock(db), await store.readActiveLayer(db)];
  const placed = (workflow: string, layer: string | null) => ({
    workflow,
    layer,
    isActive: !layer || layer === active,
  });
  const pauses = await store.listWorkflowPauses(db);
  const paused = new Set(pauses.flatMap(({ workflow, is_schedule }) => (is_schedule ? workflow : [])));
  const gathered = new Set(await store.countGathered(db));
  const claimWaiting = (workflow: string, triggers: readonly (Listener | Webhook)[]): Pick<TriggerView, 'waiting'> => {
    const digests = triggers.filter(({ gather }) => gather).map(triggerDigest);
    if (digests.length === 0) return {};
    const own = [...gathered].filter((one) => one.workflow === workflow && digests.includes(one.trigger));
    for (const one of own) gathered.delete(one);
    return { waiting: own.reduce((sum, { count }) => sum + count, 0) };
  };

  const views = (await store.listTriggers(db)).map(({ workflow, layer, rule: json }): TriggerView => {
    const [place, rule] = [placed(workflow, layer), JSON.parse(json)];
    return {
      ...place,
      ...describe(rule, now, place.isActive && !paused.has(workflow)),
      ...claimWaiting(workflow, [rule]),
    };
  });
  for (const { name, layer, definition } of await store.listWorkflows(db)) {
    const { webhooks = [], isDeprecated } = (await definitions.get(db, definition)).program;
    const open = webhooks.filter(({ signal }) => signal || !isDeprecated);
    if (open.length > 0) views.push({ ...placed(name, layer), ...hookOf(name), ...claimWaiting(name, open) });
  }
  // These wait for triggers that have since been changed or removed.
  for (const { workflow, topic, count } of gathered) {
    const source = topic === null ? hookOf(workflow) : ({ kind: 'event', on: topic, nextAt: null } as const);
    views.push({ workflow, layer: null, isActive: false, ...source, waiting: count });
  }
  return views.filter(({ workflow }) => !only || workflow === only);
}
