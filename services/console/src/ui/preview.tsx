// Shows the start of stored content. A workflow wrote it, so it is drawn only as text or as pixels.
import { refusalOf } from '@stepwell/sdk/errors';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unreachable } from '../transport.ts';
import { byteSize, count, plural } from '../words.ts';
import { Loaded } from './layout.tsx';
import { Table } from './table.tsx';

const TEXT_BYTES = 256 * 1024;
const IMAGE_BYTES = 16 * 1024 * 1024;
const SHOWN = { rows: 50, columns: 30 };

/** It stops the download once it has this much. */
async function readStart(url: string, most: number): Promise<Blob> {
  const lost = (): never => {
    throw unreachable();
  };
  const response = await fetch(url).catch(lost);
  if (!response.ok || !response.body) throw await refusalOf(response, 'Stepwell');
  const [reader, pieces] = [response.body.getReader(), [] as BlobPart[]];
  for (let size = 0; size < most; ) {
    const { value } = await reader.read().catch(lost);
    if (!value) break;
    pieces.push(value);
    size += value.length;
  }
  await reader.cancel();
  return new Blob(pieces).slice(0, most);
}

async function readText(url: string): Promise<string> {
  const bytes = await (await readStart(url, TEXT_BYTES)).arrayBuffer();
  const notText = new Error('It is neither a picture nor text in UTF-8. Download it to open it.');
  // NUL is valid UTF-8, but marks a binary file, and a browser takes very long to lay out many of them.
  if (new Uint8Array(bytes).includes(0)) throw notText;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: bytes.byteLength === TEXT_BYTES });
  } catch {
    throw notText;
  }
}

async function readPicture(url: string, size: number): Promise<ImageBitmap> {
  return createImageBitmap(await readStart(url, size)).catch(() => {
    throw new Error('This browser cannot read it as a picture. Download it to open it.');
  });
}

interface Content {
  readonly url: string;
  readonly size: number;
}

/** Stored content never changes. */
const ONCE = { staleTime: 'static', gcTime: 0 } as const;

export function FilePreview({ url, size, type = '' }: Content & { type?: string }): ReactNode {
  const isImage = /^image\/(?!svg)/.test(type) && size <= IMAGE_BYTES;
  const content = useQuery({
    ...ONCE,
    queryKey: ['preview', url, isImage],
    queryFn: async () => (isImage ? readPicture(url, size) : readText(url)),
  });
  return (
    <Loaded from={content}>
      {(shown) =>
        typeof shown === 'string' ? (
          <>
            <pre className="value" tabIndex={0}>
              {shown}
            </pre>
            {size > TEXT_BYTES && (
              <p className="faint">
                This is the first {byteSize(TEXT_BYTES)} of {byteSize(size)}.
              </p>
            )}
          </>
        ) : (
          <canvas
            className="picture"
            role="img"
            aria-label="The picture in the file"
            width={shown.width}
            height={shown.height}
            ref={(canvas) => canvas?.getContext('2d')?.drawImage(shown, 0, 0)}
          />
        )
      }
    </Loaded>
  );
}

const cellsOf = (row: unknown): Record<string, unknown> =>
  row !== null && Object.getPrototypeOf(row) === Object.prototype ? { ...(row as object) } : { value: row };

const textOf = (cell: unknown): string => (typeof cell === 'string' ? cell : stringifyExact(cell));

export function RowsPreview({ url, length }: { url: string; length: number }): ReactNode {
  const content = useQuery({
    ...ONCE,
    queryKey: ['rows', url],
    // What follows the last line end is empty, or a row that was cut.
    queryFn: async () =>
      (await readText(url))
        .split('\n')
        .slice(0, -1)
        .slice(0, SHOWN.rows)
        .map((line) => cellsOf(parseExact(line))),
  });
  return (
    <Loaded from={content}>
      {(rows) => {
        const names = [...new Set(rows.flatMap(Object.keys))];
        return (
          <>
            <Table
              rows={rows}
              empty={length === 0 ? 'There is no row.' : 'The first row is too large to show.'}
              columns={names.slice(0, SHOWN.columns).map((name) => ({
                title: name || '""',
                cell: (row: Record<string, unknown>) =>
                  Object.hasOwn(row, name) && <span className="brief">{textOf(row[name])}</span>,
              }))}
            />
            <p className="faint">
              {count(rows.length)} of {plural(length, 'row')}
              {names.length > SHOWN.columns && `, and ${SHOWN.columns} of their ${count(names.length)} columns`}
            </p>
          </>
        );
      }}
    </Loaded>
  );
}
