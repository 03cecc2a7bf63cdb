import { type ItemView, MAX_BATCH } from '@stepwell/contract';
import type { Engine } from '@stepwell/engine';
import { decode, encode, type ValueMap, withoutTags } from '@stepwell/expressions';
import { stepsByPath } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Page } from '../pages.ts';
import { toItemView } from './items.ts';

/** An element is parked with all its item's variables, which may be large. A page ends once it has read this much of them. */
const PAGE_BYTES = 8 * 1024 * 1024;

type WithElement = ItemView & { elementJson: string | null };

export async function listElements(
  { db, definitions }: Engine,
  run: store.RunSummary,
  filter: store.ItemFilter,
  after: number,
  limit: number,
): Promise<Page<WithElement>> {
  const { program } = await definitions.get(db, run.definition);
  const items = await store.listItems(db, run.key, filter, after, limit + 1);
  const ids = items.slice(0, limit).map(({ id }) => id);
  const parked = await store.listParkedUpTo(db, run.key, ids, PAGE_BYTES);
  const elementJson = ({ id, path }: store.ItemSummary): string | null => {
    const [step, json] = [stepsByPath(program).get(path), parked.get(id)];
    // As with a run's variables, nothing is shown that may hold a masked input.
    if (!json || step?.kind !== 'fork' || !step.over || program.maskedInputs?.length) return null;
    const element = (decode(json) as [unknown, ValueMap])[1].get(step.over.as);
    return element === undefined ? null : withoutTags(encode(element));
  };
  const data = items
    .filter(({ id }) => parked.has(id))
    .map((item) => ({ ...toItemView(item), elementJson: elementJson(item) }));
  const last = data.at(-1);
  return { data, next: last && data.length < items.length ? String(last.id) : null };
}

export async function* allElements(
  engine: Engine,
  run: store.RunSummary,
  filter: store.ItemFilter,
  signal: AbortSignal,
): AsyncGenerator<WithElement> {
  for (let after: string | null = '-1'; after !== null; ) {
    signal.throwIfAborted();
    const { data, next } = await listElements(engine, run, filter, Number(after), MAX_BATCH);
    yield* data;
    after = next;
  }
}
