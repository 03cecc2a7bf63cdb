// A file is a map that names bytes which are stored apart. Being a map, it passes through JSON, inputs and variables as it is.
import { NotText } from '../errors.ts';
import type { Value, ValueMap } from './value.ts';

/** Its value cannot be guessed, so outside data cannot name a stored file that it was not given. */
const FILE_KEY = '$file';

export interface FileHandle {
  readonly name: string;
  /** A media type. */
  readonly type: string;
  readonly size: number;
  readonly sha256: string;
  readonly id: string;
}

export const FILE_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

const MAX_NAME_BYTES = 255;
const UNKNOWN_TYPE = 'application/octet-stream';

/** A name comes from outside and often goes into a path, so it is never a path itself. */
function safeName(given: string): string {
  const last = given.toWellFormed().split(/[/\\]/).at(-1) ?? '';
  const printable = last.replace(/\p{Cc}/gu, '_');
  const name = printable.slice(0, new TextEncoder().encodeInto(printable, new Uint8Array(MAX_NAME_BYTES)).read);
  return ['', '.', '..'].includes(name) ? 'file' : name;
}

/** A type goes into headers. */
const safeType = (given: string): string => (/^[ -~]{3,255}$/.test(given) ? given : UNKNOWN_TYPE);

export function fileValue({ name, type, size, sha256, id }: FileHandle): ValueMap {
  const fields = { name: safeName(name), type: safeType(type), size, sha256, [FILE_KEY]: id };
  return new Map<string, Value>(Object.entries(fields));
}

/** Undefined for any other value. */
export function fileOf(value: unknown): FileHandle | undefined {
  const id: unknown = value instanceof Map ? value.get(FILE_KEY) : undefined;
  if (typeof id !== 'string' || !FILE_ID.test(id)) return undefined;
  const [name, type, size, sha256] = ['name', 'type', 'size', 'sha256'].map((key) => (value as ValueMap).get(key));
  if (typeof name !== 'string' || typeof type !== 'string' || typeof size !== 'number' || typeof sha256 !== 'string')
    return undefined;
  return { name: safeName(name), type: safeType(type), size, sha256, id };
}

/** Gives `text`, which the value has been written as, unless a file's handle would pass for its content there. */
export function checkNoFile(value: Value, text: string): string {
  const [file] = text.includes(FILE_KEY) ? filesIn(value) : [];
  return file ? refuseAsText(file) : text;
}

export function refuseAsText(file: FileHandle): never {
  const remedy = "file.text reads it in a flow file, and a command's output can go through iconv or base64";
  throw new NotText(`the file ${file.name} is bytes, where text is wanted; ${remedy}`);
}

/** The files anywhere in a value, in their order. */
export const filesIn = (value: Value): FileHandle[] => handlesIn(value, fileOf);

/** What `read` finds among the maps of a value, in their order. It does not look inside those. */
export function handlesIn<Handle>(value: Value, read: (map: ValueMap) => Handle | undefined): Handle[] {
  const found: Handle[] = [];
  const visit = (part: Value): void => {
    const handle = part instanceof Map ? read(part) : undefined;
    if (handle) found.push(handle);
    else if (part instanceof Map || Array.isArray(part)) part.forEach(visit);
  };
  visit(value);
  return found;
}
