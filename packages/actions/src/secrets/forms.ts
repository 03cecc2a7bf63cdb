import { unescape as percentDecode } from 'node:querystring';
import { percentEncode } from '@stepwell/expressions';

/** A line of a secret that is shorter than this, such as a lone `{`, says nothing by itself. */
const MIN_PART_LENGTH = 8;
/** A shorter piece of a URL's path or query is a word and not a token. */
const MIN_TOKEN_LENGTH = 16;
const MIN_TELLING_LENGTH = 12;

/** What may stand inside a printed secret without hiding it: line ends, as `base64` adds them, and colour codes. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
export const INTERRUPTIONS = /[\r\n]+|\x1b\[[\d;]*[mK]/g;

const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** As JavaScript, Python, Go and PHP write it inside a JSON string, and inside one that is inside another. */
function jsonForms(value: string): string[] {
  const plain = JSON.stringify(value).slice(1, -1);
  const ascii = plain.replace(/[^ -~]/g, unicodeEscape);
  return [
    plain,
    ascii,
    plain.replace(/[<>&]/g, unicodeEscape),
    ascii.replaceAll('/', '\\/'),
    JSON.stringify(plain).slice(1, -1),
  ];
}

function urlForms(value: string): string[] {
  const component = encodeURIComponent(value.toWellFormed());
  const strict = percentEncode(value);
  const url = Object.assign(new URL('http://host'), { pathname: `/_${value}`, search: `_${value}`, password: value });
  const form = String(new URLSearchParams({ _: value })).slice(2);
  return [component, strict, strict.replaceAll('%2F', '/'), encodeURI(value.toWellFormed()), url.password]
    .concat(form, url.pathname.slice(2), url.search.slice(2))
    .flatMap((one) => [one, one.replaceAll('%20', '+'), one.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase())]);
}

/** Base64 depends on how many bytes come before; for each case, these are the characters that the secret alone decides. */
function base64Forms(bytes: Buffer): string[] {
  const cores = [0, 1, 2].map((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString('base64');
    return encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
  });
  const whole = [bytes, Buffer.concat([bytes, Buffer.from('\n')])].map((one) => one.toString('base64'));
  return [...cores.filter(({ length }) => length >= 4), ...whole].flatMap((one) => [
    one,
    one.replaceAll('+', '-').replaceAll('/', '_'),
  ]);
}

/** What a program takes out of a secret that is a URL or JSON, and may print by itself. */
function partsOf(secret: string): string[] {
  if (URL.canParse(secret)) {
    const { origin, pathname, password, searchParams } = new URL(secret);
    const tokens = [...pathname.split('/'), ...searchParams.values()].filter(
      ({ length }) => length >= MIN_TOKEN_LENGTH,
    );
    return [percentDecode(password), origin === 'null' || pathname === '/' ? '' : origin + pathname, ...tokens];
  }
  const texts: string[] = [];
  try {
    JSON.parse(secret, (_key, value) => typeof value === 'string' && texts.push(value));
  } catch {
    // Most secrets are not JSON.
  }
  return texts;
}

/** Whether text like this is in data only where it was put on purpose. A short word or number may be there by chance. */
export function isTelling(form: string): boolean {
  return form.length >= MIN_TELLING_LENGTH || (form.length >= MIN_PART_LENGTH && !/^(\p{L}+|\d+)$/u.test(form));
}

/** The ways in which a program is likely to print a secret, without their interruptions. */
export function formsOf(secret: string): string[] {
  const parts = partsOf(secret.trim()).filter(({ length }) => length >= MIN_PART_LENGTH);
  const forms = [...new Set([secret, secret.trim(), ...parts])].flatMap((value) => {
    const bytes = Buffer.from(value);
    const hex = bytes.length >= 4 ? [bytes.toString('hex'), bytes.toString('hex').toUpperCase()] : [];
    const quoted = [
      value.replaceAll("'", `'\\''`),
      value.replace(/[$`"\\]/g, '\\$&'),
      value.replace(/[^\w./:@%+=-]/g, '\\$&'),
      value.replace(/\s+/g, ' '),
    ];
    return [value, ...quoted, ...jsonForms(value), ...urlForms(value), ...base64Forms(bytes), ...hex];
  });
  const lines = secret.split('\n').map((line) => line.trim());
  return [...forms, ...lines.filter(({ length }) => length >= MIN_PART_LENGTH)]
    .map((form) => form.replace(INTERRUPTIONS, ''))
    .filter((form) => form.trim() !== '');
}
