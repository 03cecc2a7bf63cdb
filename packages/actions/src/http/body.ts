// The body of a request.
import { randomUUID } from 'node:crypto';
import {
  checkNoRows,
  describe,
  encode,
  type FileHandle,
  fileOf,
  filesIn,
  isContainer,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import { invalidArguments } from '../errors.ts';
import { checkWellFormed, encodeText } from '../files/charset.ts';
import { readMediaType } from '../files/media-type.ts';
import type { HttpArguments } from './arguments.ts';

/** Files are read from the store only while they are being sent, and again after a redirect. */
export interface Body {
  readonly type: string;
  readonly parts: readonly (Uint8Array | FileHandle)[];
}

const [FORM, MULTIPART] = ['application/x-www-form-urlencoded', 'multipart/form-data'];

/** A list repeats its name, and null leaves it out. */
function fieldsOf(map: ReadonlyMap<string, Value> | undefined): [string, Value][] {
  return [...(map ?? [])].flatMap(([name, values]) =>
    [values].flat().flatMap((value): [string, Value][] => (value === null ? [] : [[name, value]])),
  );
}

export function toPairs(map: ReadonlyMap<string, Value> | undefined): [string, string][] {
  return fieldsOf(map).map(([name, value]) => {
    if (isContainer(value)) throw invalidArguments(`the field "${name}" of a form cannot be ${describe(value)}`);
    return [checkWellFormed(name, 'a name'), checkWellFormed(String(value), `"${name}"`)];
  });
}

function toForm(fields: ReadonlyMap<string, Value>, charset: string | undefined): Buffer {
  const escaped = (text: string, name: string): string =>
    Buffer.from(encodeText(text, `"${name}"`, charset))
      .toString('latin1')
      .replace(/[^\w*.-]/g, (byte) =>
        byte === ' ' ? '+' : `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`,
      );
  return Buffer.from(
    toPairs(fields)
      .map(([name, value]) => `${escaped(name, name)}=${escaped(value, name)}`)
      .join('&'),
  );
}

function toJson(value: Value): Buffer {
  const [file] = filesIn(value);
  if (!file) return Buffer.from(checkNoRows(value, encode(value)));
  throw invalidArguments(
    `JSON cannot hold the bytes of the file ${file.name}; send it as the whole "body", or in "multipart"`,
  );
}

/** As browsers write a name in a part's header. */
const quote = (name: string): string => `"${checkWellFormed(name, 'a name').replace(/["\r\n]/g, encodeURIComponent)}"`;

function toMultipart(fields: ValueMap): Body {
  const boundary = `stepwell-${randomUUID()}`;
  const parts = fieldsOf(fields).flatMap(([name, value]) => {
    const file = fileOf(value);
    const type = file?.type ?? (isContainer(value) ? 'application/json' : undefined);
    const head = [
      `--${boundary}`,
      `Content-Disposition: form-data; name=${quote(name)}${file ? `; filename=${quote(file.name)}` : ''}`,
      ...(type ? [`Content-Type: ${type}`] : []),
    ];
    const content = file ?? (isContainer(value) ? toJson(value) : encodeText(String(value), `"${name}"`));
    return [Buffer.from(`${head.join('\r\n')}\r\n\r\n`), content, Buffer.from('\r\n')];
  });
  return { type: `${MULTIPART}; boundary=${boundary}`, parts: [...parts, Buffer.from(`--${boundary}--\r\n`)] };
}

/** `declared` is the Content-Type among the step's headers. The body is written as that says. */
export function toBody({ body, form, multipart }: HttpArguments, declared: string | undefined): Body | undefined {
  if ([body, form, multipart].filter((one) => one !== undefined).length > 1)
    throw invalidArguments('a request has only one of "body", "form" and "multipart"');
  const { essence, charset } = readMediaType(declared);
  const file = fileOf(body);
  if (file) return { type: declared ?? file.type, parts: [file] };
  if (typeof body === 'string')
    return { type: declared ?? 'text/plain; charset=utf-8', parts: [encodeText(body, '"body"', charset)] };

  const isForm = essence === FORM || essence === MULTIPART;
  if (isForm && body !== undefined && !(body instanceof Map))
    throw invalidArguments(`under the type ${essence}, "body" must be a map or text, but is ${describe(body)}`);
  const fields = multipart ?? form ?? (isForm ? (body as ValueMap | undefined) : undefined);
  if (fields && (multipart || essence === MULTIPART)) return toMultipart(fields);
  if (fields) return { type: declared ?? FORM, parts: [toForm(fields, charset)] };
  if (body === undefined) return undefined;
  const json = toJson(body);
  return {
    type: declared ?? 'application/json',
    parts: [charset ? encodeText(String(json), '"body"', charset) : json],
  };
}
