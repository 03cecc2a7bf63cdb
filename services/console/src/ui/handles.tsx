import { type ReactNode, useState } from 'react';
import { linkTo } from '../api.ts';
import { byteSize, count, plural } from '../words.ts';
import { Disclosure } from './disclosure.tsx';
import { FilePreview, RowsPreview } from './preview.tsx';

const LISTED = 20;

type Handle = { readonly sha256: string; readonly size: number } & (
  | { readonly $file: string; readonly name: string; readonly type?: string }
  | { readonly $rows: string; readonly length: number }
);

/** With the path at which each lies. */
function handlesIn(value: unknown, path = ''): { path: string; handle: Handle }[] {
  if (typeof value !== 'object' || value === null) return [];
  const { $file, $rows, name, length, size, sha256 } = value as Record<string, unknown>;
  const isStored = typeof sha256 === 'string' && /^[\da-f]{64}$/.test(sha256) && typeof size === 'number';
  const isKnown =
    typeof $file === 'string' ? typeof name === 'string' : typeof $rows === 'string' && typeof length === 'number';
  if (isStored && isKnown) return [{ path, handle: value as Handle }];
  return Object.entries(value).flatMap(([key, part]) => handlesIn(part, path ? `${path}.${key}` : key));
}

/** The files and rows anywhere in a value, each with a preview and its downloads. */
export function Handles({ of }: { of: unknown }): ReactNode {
  const [listed, setListed] = useState(LISTED);
  const all = handlesIn(of);
  return (
    <>
      {all.slice(0, listed).map(({ path, handle }) => (
        <div key={path} className="handle">
          {'$file' in handle ? <File {...handle} /> : <Rows {...handle} path={path} />}
        </div>
      ))}
      {all.length > listed && (
        <button type="button" className="more" onClick={() => setListed(listed * 2)}>
          Show more of the {count(all.length)} files
        </button>
      )}
    </>
  );
}

function File({ sha256, name, size, type }: Extract<Handle, { $file: string }>): ReactNode {
  const url = linkTo('files.download', { file: sha256, name });
  return (
    <>
      <span className="row">
        <a href={url}>Download {name}</a> <span className="faint">{byteSize(size)}</span>
      </span>
      <Disclosure summary={`Preview ${name}`}>
        <FilePreview url={url} size={size} type={String(type)} />
      </Disclosure>
    </>
  );
}

function Rows({ sha256: file, length, path }: Extract<Handle, { $rows: string }> & { path: string }): ReactNode {
  const url = linkTo('files.download', { file, name: 'rows.jsonl' });
  return (
    <>
      <span className="row">
        <a href={linkTo('files.rowsCsv', { file, length })}>Download as CSV</a>
        <a href={url}>Download as JSON lines</a>
      </span>
      <Disclosure summary={`Preview ${path ? `${path}, ` : ''}${plural(length, 'row')}`}>
        <RowsPreview url={url} length={length} />
      </Disclosure>
    </>
  );
}
