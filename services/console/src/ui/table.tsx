import type { ReactNode } from 'react';
import type { Pages } from '../api.ts';
import { Empty, Loaded } from './layout.tsx';

export interface Column<Row> {
  readonly title: ReactNode;
  cell(row: Row): ReactNode;
  readonly look?: 'number' | 'wide' | 'narrow';
}

interface TableProps<Row> {
  readonly columns: readonly Column<Row>[];
  readonly empty: ReactNode;
  /** Needed where rows move, so that the focus moves with its row. */
  keyOf?(row: Row): string | number;
  isChosen?(row: Row): boolean;
}

export function Table<Row>({
  rows,
  columns,
  empty,
  keyOf,
  isChosen,
}: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const placed = columns.map((column, place) => ({ ...column, place }));
  return (
    <div className="scroll" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {placed.map(({ title, look, place }) => (
              <th key={place} scope="col" className={look}>
                {title || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={keyOf?.(row) ?? at} className={isChosen?.(row) ? 'chosen' : undefined}>
              {placed.map(({ title, cell, look, place }) => (
                <td key={place} className={look} data-title={(typeof title === 'string' && title) || undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function More({ pages }: { pages: Pages<unknown> }): ReactNode {
  return (
    pages.more && (
      <button type="button" className="more" onClick={pages.more}>
        Show more
      </button>
    )
  );
}

export function PagedTable<Row>({ pages, ...props }: TableProps<Row> & { pages: Pages<Row> }): ReactNode {
  return (
    <>
      <Loaded from={pages}>{(rows) => <Table rows={rows} {...props} />}</Loaded>
      <More pages={pages} />
    </>
  );
}
