import { isUtf8 } from 'node:buffer';
import { type Value, type ValueMap, withoutWholeFloats } from '@stepwell/expressions';
import { badRequest } from '../errors.ts';
import { readJson } from '../input.ts';

const FORM_TYPE = /^application\/x-www-form-urlencoded\s*(;|$)/i;
const JSON_START = /^\s*[{[]/;

/** A name that is repeated gives a list. */
function readForm(bytes: Buffer): ValueMap {
  // URLSearchParams would put replacement characters for what is not UTF-8.
  const unescaped = bytes
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (!isUtf8(bytes) || !isUtf8(Buffer.from(unescaped, 'latin1')))
    throw badRequest([{ field: 'body', detail: 'is a form that is not in UTF-8' }]);
  const form: ValueMap = new Map();
  for (const [name, text] of new URLSearchParams(bytes.toString())) {
    const earlier = form.get(name);
    if (Array.isArray(earlier)) earlier.push(text);
    else form.set(name, earlier === undefined ? text : [earlier, text]);
  }
  return form;
}

/** What a webhook's sender has posted. JSON is JSON under any `Content-Type`, because `curl -d` calls it a form. */
export function readDeliveryBody(bytes: Buffer, contentType = ''): { body: Value; isForm: boolean } {
  const asJson = (json: Buffer) => ({ body: withoutWholeFloats(readJson(json)), isForm: false });
  const text = bytes.toString();
  if (JSON_START.test(text) || !(FORM_TYPE.test(contentType) || text.startsWith('payload='))) return asJson(bytes);
  const form = readForm(bytes);
  // GitHub's default is to send its JSON as a form's only field.
  const payload = form.size === 1 ? form.get('payload') : undefined;
  return typeof payload === 'string' && JSON_START.test(payload)
    ? asJson(Buffer.from(payload))
    : { body: form, isForm: true };
}
