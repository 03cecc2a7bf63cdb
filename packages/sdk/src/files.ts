// Files go over HTTP as streams, so no attempt at one has a time limit.
import { type Connection, respond } from './transport.ts';
import type { CallOptions, StoredFile } from './types.ts';

export async function uploadFile(
  connection: Connection,
  content: Blob | Uint8Array<ArrayBuffer> | string,
  { name, type, signal }: { readonly name?: string; readonly type?: string } & Pick<CallOptions, 'signal'>,
): Promise<StoredFile> {
  if (typeof content !== 'string' && !(content instanceof Blob) && !ArrayBuffer.isView(content))
    throw new TypeError('upload takes text, bytes or a Blob; for a file on disk, use fs.openAsBlob');
  const own = content instanceof Blob ? (content as Blob & { name?: string }) : undefined;
  const bytes = new Blob([content], { type: type ?? own?.type });
  const call = { signal, bytes, query: { name: name ?? own?.name ?? 'file' }, isUnlimited: true };
  return respond(connection, 'POST', ['files'], call, (response) => response.json() as Promise<StoredFile>);
}

export function downloadFile(
  connection: Connection,
  file: Pick<StoredFile, 'sha256'> | string,
  { signal }: Pick<CallOptions, 'signal'>,
): Promise<ReadableStream<Uint8Array>> {
  const path = ['files', typeof file === 'string' ? file : file.sha256];
  const bodyOf = async ({ body }: Response) => body as ReadableStream<Uint8Array>;
  return respond(connection, 'GET', path, { signal, isUnlimited: true }, bodyOf);
}
