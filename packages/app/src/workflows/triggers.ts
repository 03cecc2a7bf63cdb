import type { TriggerView } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { nextTick, type Rule } from '@stepwell/language';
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

/** Those of every layer, or only those that start one workflow. */
export async function listTriggers({ db, definitions }: Engine, only?: string): Promise<TriggerView[]> {
  const [now, active] = [await store.readClock(db), await store.readActiveLayer(db)];
  const placed = (workflow: string, layer: string | null) => ({
    workflow,
    layer,
    isActive: !layer || layer === active,
  });
  const views = (await store.listTriggers(db)).map(({ workflow, layer, rule }): TriggerView => {
    const place = placed(workflow, layer);
    return { ...place, ...describe(JSON.parse(rule), now, place.isActive) };
  });
  for (const { name, layer, definition } of await store.listWorkflows(db)) {
    if ((await definitions.get(db, definition)).program.webhooks)
      views.push({ ...placed(name, layer), kind: 'webhook', on: `/hooks/${encodeURIComponent(name)}`, nextAt: null });
  }
  return views.filter(({ workflow }) => !only || workflow === only);
}
