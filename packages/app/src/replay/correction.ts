// What `--set` changes, and who has to approve that first.
import type { Draft, Ended, Order, Reading } from '@stepwell/engine';
import { decode, encode, shorten, type ValueMap } from '@stepwell/expressions';
import type { Ask } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { nameOf } from '../ledger/item-names.ts';
import { concerns, listApprovals, toAsks, withOwnLast } from './approvals.ts';
import type { Member } from './family.ts';

const SHOWN = 500;

export interface PlannedCorrection {
  /** The variables that it sets, each as `{before, after}`. */
  readonly changed: ValueMap;
  readonly asks: Ask[];
}

/** An approval counts whether it came before the item failed or after, since the corrected data can flow past either. */
export async function planCorrection(
  reading: Reading,
  { row, program }: Ended,
  { prepared }: Draft,
  member: Member,
  correction: NonNullable<Order['correction']>,
  actor: string,
): Promise<PlannedCorrection> {
  const pairs = Array.from(decode(correction.valuesJson) as ValueMap, ([name, after]) => ({
    name,
    before: prepared.replaced?.get(name) ?? null,
    after,
  }));
  const [stored] = (await store.listItems(reading.db, row.key, { ids: [correction.item] }, -1, 1)) as [
    store.ItemSummary,
  ];
  const item = { name: nameOf(stored), path: stored.path };
  const approvals = withOwnLast(item, await listApprovals(reading, row, (attempt) => concerns(program, item, attempt)));
  for (let child = member; child.parent; child = child.parent) {
    const { run, children } = child.parent;
    const link = [...children.values()].find((one) => one === child)?.link;
    const { program: above } = await reading.definitions.get(reading.db, run.definition);
    const counts: Parameters<typeof listApprovals>[2] = (attempt) =>
      link?.kind !== 'stopped' || concerns(above, link, attempt);
    approvals.push(...(await listApprovals(reading, run, counts, child.run.key)));
  }
  const changes = pairs.map(
    ({ name, before, after }) => `${name} from ${shorten(encode(before), SHOWN)} to ${shorten(encode(after), SHOWN)}`,
  );
  const reason = `For the item ${item.name}, ${actor} changes ${changes.join(', and ')}`;
  return {
    changed: new Map(pairs.map(({ name, ...both }) => [name, new Map(Object.entries(both))])),
    asks: toAsks(reading, approvals, { key: row.key, program }, reason),
  };
}
