import querystring from 'node:querystring';
import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { nameLimit, type Value, ValueError } from '@stepwell/expressions';
import contentDisposition from 'content-disposition';
import type { Dispatcher } from 'undici';
import { permanentError } from '../errors.ts';
import { decodeText } from '../files/charset.ts';
import { checkFileSize, createFile, type FileContext } from '../files/files.ts';
import { readMediaType } from '../files/media-type.ts';
import { needText } from '../files/text.ts';
import { SPOOL_BYTES, Spool } from '../spool.ts';
import { takeTurn } from '../turns.ts';
import type { HttpArguments, HttpContext } from './arguments.ts';

type Response = Dispatcher.ResponseData;

const EXCERPT_BYTES = 8192;
const WITHOUT_BODY = [204, 205, 304];

const lastOf = (header: string | string[] | undefined): string | undefined => [header].flat().at(-1);

/** Reads until it has over `most` bytes. `all` gives those again, and then the rest. */
async function readStart(bytes: AsyncIterable<Buffer>, most: number) {
  const iterator = bytes[Symbol.asyncIterator]();
  const spool = new Spool();
  try {
    while (spool.size <= most) {
      const { done, value } = await iterator.next();
      if (done) break;
      spool.add(value);
    }
    if (spool.size > SPOOL_BYTES) await takeTurn();
    const start = spool.read();
    async function* all(): AsyncGenerator<Buffer> {
      yield start;
      yield* { [Symbol.asyncIterator]: () => iterator };
    }
    return { start, isWhole: spool.size <= most, all };
  } finally {
    spool.close();
  }
}

async function* unpack(bytes: AsyncIterable<Buffer>, coding: string): AsyncGenerator<Buffer> {
  const { start: head, all } = await readStart(bytes, 1);
  if (head.length === 0) return;
  // Servers send deflate with zlib's header, with gzip's, and with none.
  const isRaw = coding === 'deflate' && head[0] !== 0x1f && ((head[0] ?? 0) & 0x0f) !== 8;
  const stream = coding === 'br' ? zlib.createBrotliDecompress() : isRaw ? zlib.createInflateRaw() : zlib.createUnzip();
  try {
    yield* pipeline(all(), stream, () => {});
  } catch (error) {
    const { errno, syscall, message } = error as NodeJS.ErrnoException;
    if (errno === undefined || syscall) throw error;
    // The request has had its effect, and would get the same answer again.
    throw permanentError('invalid_response', `the response cannot be unpacked: ${message}`);
  }
}

function contentOf({ body, headers }: Response): AsyncIterable<Buffer> {
  const codings =
    String(headers['content-encoding'])
      .toLowerCase()
      .match(/\b(gzip|deflate|br)\b/g) ?? [];
  if (codings.length > 5) throw new Error('its response is packed more than five times over');
  return codings.reduceRight<AsyncIterable<Buffer>>(unpack, body);
}

/** The name that the response gives, or else the last part of the path. */
function nameOf({ headers }: Response, path: string): string {
  const fromPath = querystring.unescape(path.replace(/\?.*/s, '').split('/').at(-1) ?? '');
  try {
    return contentDisposition.parse(lastOf(headers['content-disposition']) ?? 'inline').parameters.filename ?? fromPath;
  } catch {
    // A malformed header is no reason to refuse the body.
    return fromPath;
  }
}

/** Text where its type and its bytes say so, and otherwise a file. `path` is that of the last request. */
export async function readBody(
  response: Response,
  args: HttpArguments,
  path: string,
  context: HttpContext,
): Promise<Value> {
  const { statusCode, headers } = response;
  const { limits } = context;
  if (args.as === 'none' || args.method === 'HEAD' || WITHOUT_BODY.includes(statusCode)) return '';
  const declared = lastOf(headers['content-type']);
  const type = readMediaType(declared);
  const isText = args.as === 'text' || !context.files;
  const asFile = (bytes: AsyncIterable<Buffer> | Buffer[]): Promise<Value> =>
    createFile(bytes, { name: nameOf(response, path), type: declared }, context as FileContext);
  const length = Number(headers['content-length'] ?? 0);
  if (!isText) checkFileSize(limits, length, 'the response');
  if (args.as === 'file' || (type.kind === 'bytes' && !isText && !args.charset)) return asFile(contentOf(response));

  const { start: bytes, isWhole, all } = await readStart(contentOf(response), limits.valueBytes);
  if (!isWhole && type.kind === 'unknown' && !isText && !args.charset) return asFile(all());
  if (!isWhole)
    throw new ValueError(
      `the response is over ${nameLimit(limits, 'valueBytes')}; "as: file" takes a larger one`,
      'limit',
    );
  if (isText) return needText(bytes, type, args.charset, 'the response');
  return decodeText(bytes, type, args.charset).text ?? asFile([bytes]);
}

/** The start of a body, for a message. It never fails, so that the status alone decides what becomes of the step. */
export async function readExcerpt(response: Response): Promise<string> {
  try {
    const { start: bytes } = await readStart(contentOf(response), EXCERPT_BYTES);
    const type = readMediaType(lastOf(response.headers['content-type']));
    return type.kind === 'bytes' ? '' : (decodeText(bytes, type).text ?? bytes.toString());
  } catch {
    return '';
  }
}

export function retryAfterMs(header: unknown): number | undefined {
  const written = String(header).trim();
  const ms = /^\d+(\.\d+)?$/.test(written) ? Number(written) * 1000 : Date.parse(written) - Date.now();
  return ms > 0 && Number.isFinite(ms) ? ms : undefined;
}
