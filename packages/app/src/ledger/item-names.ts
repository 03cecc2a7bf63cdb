// An item has one name wherever one is chosen: its path as listed, such as `south/0`, or its id, such as `id:17`.
import type { Program } from '@stepwell/language';
import { findStep, Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';

/** A number is an id. */
export type ItemName = string | number;

export interface Named {
  readonly id: number;
  readonly key: string;
  readonly name: string;
  /** The step that it is at or in. */
  readonly path: string;
}

const LISTED = 10;

export const nameOf = ({ within, key }: Pick<store.ItemSummary, 'within' | 'key'>): string =>
  within === null ? key : `${within}/${key}`;

function idIn(written: ItemName): number | undefined {
  const digits = /^(?:id:)?(\d{1,15})$/.exec(String(written))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The one item that is meant. A whole path comes before a bare key, and both before an id that is written as bare digits. */
export function pickItem<Item extends Named>(written: ItemName, items: readonly Item[]): Item | undefined {
  const byId = items.filter(({ id }) => id === idIn(written));
  const byText = [items.filter(({ name }) => name === written), items.filter(({ key }) => key === written)];
  const readings = String(written).startsWith('id:') ? [[...byId, ...byText.flat()]] : [...byText, byId];
  const fitting = [...new Map(readings.find(({ length }) => length > 0)?.map((item) => [item.id, item])).values()];
  if (fitting.length < 2) return fitting[0];
  const names = fitting.slice(0, LISTED).map(({ id, name, path }) => `${name} (id:${id}, in ${path})`);
  throw new Refusal(
    `"${written}" fits several items: ${names.join(', ')}${fitting.length > LISTED ? ' and more' : ''}. Name one by its ${new Set(fitting.map(({ name }) => name)).size > 1 ? 'whole path or its id' : 'id'}.`,
  );
}

/** Looks among the run's items that match the filter and are in one of these states. */
export async function findItem(
  db: store.Db,
  run: string,
  written: ItemName,
  filter: store.ItemFilter,
  among: store.Among,
): Promise<store.ItemSummary | undefined> {
  const name = typeof written === 'string' ? written : undefined;
  const found = await store.listNamedItems(db, run, { name, id: idIn(written) }, filter, among, LISTED + 1);
  return pickItem(
    written,
    found.map((item) => ({ ...item, name: nameOf(item) })),
  );
}

/** The path of a `parallel` step that is written as a path or a name. */
export function findFanOut(program: Program, written: string | undefined): string | undefined {
  const step = written === undefined ? undefined : findStep(program, written);
  if (step && (step.kind !== 'fork' || !step.over)) throw new Refusal(`The step "${step.path}" is no fan-out.`);
  return step?.path;
}
