export interface Page<Row> {
  readonly data: readonly Row[];
  readonly next: string | null;
}

/** `rows` were asked for with one to spare, which tells whether another page follows. */
export function page<Row>(rows: readonly Row[], limit: number, cursorOf: (row: Row) => string | number): Page<Row> {
  const data = rows.slice(0, limit);
  return { data, next: rows.length > limit ? String(cursorOf(data.at(-1) as Row)) : null };
}

/** A list that is short enough to come whole. */
export const onePage = <Row>(data: readonly Row[]): Page<Row> => ({ data, next: null });

export function mapPage<Row, View>({ data, next }: Page<Row>, toView: (row: Row) => View): Page<View> {
  return { data: data.map((row) => toView(row)), next };
}
