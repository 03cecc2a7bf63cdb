import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { checkLimit, type Limits } from '@stepwell/expressions';
import type { Dispatcher } from 'undici';

const DECOMPRESSORS = new Map([
  ['gzip', zlib.createUnzip],
  ['deflate', zlib.createUnzip],
  ['br', zlib.createBrotliDecompress],
]);

/** The body as text, in the charset that the response declares. Reading stops at the limit for a result. */
export async function readBody(
  { body, headers }: Dispatcher.ResponseData,
  hasBody: boolean,
  limits: Limits,
): Promise<string> {
  const decompressor = hasBody ? DECOMPRESSORS.get(String(headers['content-encoding']).toLowerCase()) : undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  // An error in the pipeline reaches the loop through its last stream.
  for await (const chunk of decompressor ? pipeline(body, decompressor(), () => {}) : body) {
    bytes += chunk.length;
    checkLimit(limits, 'valueBytes', bytes, 'the response so far');
    chunks.push(chunk);
  }
  const charset = /;\s*charset="?([\w.:-]+)/i.exec(String(headers['content-type']))?.[1];
  return new TextDecoder(charset).decode(Buffer.concat(chunks));
}

export function retryAfterMs({ headers }: Dispatcher.ResponseData): number | undefined {
  const written = String(headers['retry-after']).trim();
  const ms = /^\d+(\.\d+)?$/.test(written) ? Number(written) * 1000 : Date.parse(written) - Date.now();
  return ms > 0 && Number.isFinite(ms) ? ms : undefined;
}
