import { isPrintable } from '../source/fields.ts';

/** For a Program that names no `defaultSpace`, as that of a graph file. */
export const DEFAULT_SPACE = 'Revka/WorkflowOutputs';
export const FLOW_SPACE = 'default';
export const DEFAULT_TAG = 'ready';
/** Follows an entity's newest revision. */
export const LATEST_TAG = 'latest';

/** Together, at three bytes a character, they fit one entry of a Postgres index. */
const MAX_LENGTHS = { name: 500, space: 250, kind: 100, tag: 100, artifact: 255, event: 200 };
export type NameRole = keyof typeof MAX_LENGTHS;

export function isName(role: NameRole, text: string): boolean {
  return text !== '' && text.length <= MAX_LENGTHS[role] && isPrintable(text);
}

/** Completes "must be …". */
export function describeName(role: NameRole): string {
  return `1 to ${MAX_LENGTHS[role]} printable characters`;
}

/** Drops outer and doubled slashes. */
export function tidySpace(space: string): string {
  return space.split('/').filter(Boolean).join('/');
}

/** Like `tidySpace`, but a slash at the end stays, because `team/a/` does not match `team/ab`. */
export function toSpacePrefix(space: string): string {
  return space.replace(/^\/+|(?<=\/)\/+/g, '');
}

/** What a kref names. */
export interface Address {
  readonly space: string;
  readonly name: string;
  readonly kind: string;
  readonly revision?: number;
  readonly artifact?: string;
}

const KREF = /^kref:\/\/([^?]+)\/([^/?]+)\.([^/?.]+)(?:\?r=([1-9]\d{0,8})(?:&a=(.+))?)?$/s;

/** Other scripts stay readable; of ASCII, only what cannot be taken for a separator does. */
function encodePart(text: string, unsafe = /[^\w.\-\P{ASCII}]/gu): string {
  return text.replace(unsafe, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

function decodePart(text: string): string {
  return text.replace(/%([2-7][\dA-F])/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

export function formatKref({ space, name, kind, revision, artifact }: Address): string {
  const path = [...space.split('/'), name].map((part) => encodePart(part)).join('/');
  const item = `kref://${path}.${encodePart(kind, /[^\w\-\P{ASCII}]/gu)}`;
  if (revision === undefined) return item;
  return `${item}?r=${revision}${artifact === undefined ? '' : `&a=${encodePart(artifact)}`}`;
}

export function parseKref(kref: string): Address | undefined {
  const [, path = '', name = '', kind = '', revision, artifact] = KREF.exec(kref.length > 4096 ? '' : kref) ?? [];
  const item = { space: tidySpace(decodePart(path)), name: decodePart(name), kind: decodePart(kind) };
  if (!(['space', 'name', 'kind'] as const).every((role) => isName(role, item[role]))) return undefined;
  return { ...item, revision: revision ? Number(revision) : undefined, artifact: artifact && decodePart(artifact) };
}
