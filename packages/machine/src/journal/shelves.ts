/** Lists of rows by key, from which rows are used up mostly in order. A used row must stay used. */
export class Shelves<Row> {
  readonly #shelves = new Map<string, { readonly rows: Row[]; head: number }>();

  add(key: string, row: Row): void {
    const shelf = this.#shelves.get(key);
    if (shelf) shelf.rows.push(row);
    else this.#shelves.set(key, { rows: [row], head: 0 });
  }

  /** The first `count` rows that are not used. */
  unused(key: string, isUsed: (row: Row) => boolean, count = 1): Row[] {
    const shelf = this.#shelves.get(key);
    const found: Row[] = [];
    for (let at = shelf?.head ?? 0; shelf && at < shelf.rows.length && found.length < count; at += 1) {
      const row = shelf.rows[at] as Row;
      if (!isUsed(row)) found.push(row);
      else if (found.length === 0) shelf.head = at + 1;
    }
    return found;
  }
}
