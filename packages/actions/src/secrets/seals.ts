// A seal stands where a response held a secret, as in `?key=***~Qm9…~`. It says which secret that was and in which form, the
// origin that sent it and the run that got it, and it is signed. It holds nothing that is derived from the secret's value.
import { createHash, createHmac } from 'node:crypto';
import { percentEncode, replaceTags, type Tagged, writeTagged } from '@stepwell/expressions';
import { MASK } from './masker.ts';

interface Seal {
  /** These three are short digests. */
  readonly scope: string;
  readonly origin: string;
  readonly name: string;
  /** Its place among the secret's forms. */
  readonly form: number;
}

/**
 * How a form is escaped. A seal's last `~` is escaped in the same way, so that it tells later whether the text around
 * it has been decoded meanwhile.
 */
type Escaping = 'none' | 'json' | 'url';
const ENDS: Record<Escaping, string> = { none: '~', json: '\\u007e', url: '%7E' };

const [TAG, FORM, SIGNATURE] = [8, 3, 16];

/** `scope` is the key of the run's root. */
export interface Sealing {
  readonly seals: Seals;
  readonly scope: string;
}

export interface Found extends Seal {
  /** The secret's form, as it has to stand there. */
  fill(form: string, escaping: Escaping): string;
}

/** It needs no key, so that a run's own seals can be told anywhere. */
export function tagOfScope(scope: string): string {
  return createHash('sha256').update(scope).digest('base64url').slice(0, TAG);
}

/** For a run's output, which is never sent again. Seals that came from outside are its data, and stay. */
export function withoutOwnSeals(text: string, scope: string): string {
  return replaceTags(text, ({ mask, tag }) => (tag.startsWith(tagOfScope(scope)) ? mask : undefined));
}

/** Makes and reads the seals of one installation. */
export class Seals {
  constructor(private readonly key: string) {}

  tag(text: string): string {
    return this.#sign(`tag ${text}`).slice(0, TAG);
  }

  write(seal: Seal, escaping: Escaping): string {
    return `${MASK}~${this.#body(seal)}${ENDS[escaping]}`;
  }

  /** Text that only looks like a seal stays as it is, and so does a seal that `replace` gives nothing for. */
  replace(text: string, replace: (seal: Found) => string | undefined): string {
    return replaceTags(text, (tagged) => {
      const seal = this.#read(tagged.tag);
      return seal && replace({ ...seal, fill: (form, escaping) => escapeLike(tagged, form, escaping) });
    });
  }

  /** Hands the seals in stored JSON to another run. With `from`, only those of that run. */
  handOver(json: string, to: string, from?: string): string {
    return replaceTags(json, (tagged) => {
      const seal = this.#read(tagged.tag);
      const isHanded = seal && (from === undefined || seal.scope === tagOfScope(from));
      return isHanded ? writeTagged({ ...tagged, tag: this.#body({ ...seal, scope: tagOfScope(to) }) }) : undefined;
    });
  }

  #read(body: string): Seal | undefined {
    const [scope = '', origin = '', name = ''] = [0, 1, 2].map((at) => body.slice(at * TAG, (at + 1) * TAG));
    const seal = { scope, origin, name, form: Number.parseInt(body.slice(3 * TAG, -SIGNATURE), 36) };
    return this.#body(seal) === body ? seal : undefined;
  }

  #body({ scope, origin, name, form }: Seal): string {
    const fields = `${scope}${origin}${name}${form.toString(36).padStart(FORM, '0')}`;
    return fields + this.#sign(`seal ${fields}`).slice(0, SIGNATURE);
  }

  #sign(text: string): string {
    return createHmac('sha256', this.key).update(text).digest('base64url');
  }
}

function decode(form: string, escaping: Escaping): string {
  if (escaping === 'json') return JSON.parse(`"${form}"`);
  return escaping === 'url' ? decodeURIComponent(form.replaceAll('+', ' ')) : form;
}

/** How often the first character of a seal's mark has been escaped for a URL. */
const depthOf = (mark: string): number => ((/^%(?:25)*/.exec(mark)?.[0].length ?? -1) + 1) / 2;

/**
 * A form as it has to stand in the place of a seal. Each level of JSON doubles the backslashes of the seal's end. Encoders for
 * URLs escape `*` or `~`, so the mark that is escaped most often tells how many the text has been through.
 */
function escapeLike({ mask, open, end }: Tagged, form: string, escaping: Escaping): string {
  const isUrlForm = end.endsWith('7E') && depthOf(end) > depthOf(open);
  const backslashes = end.match(/\\|5C/g)?.length ?? 0;
  const isEscapedOnce = backslashes > 0 && escaping === 'json';
  let text = isUrlForm || isEscapedOnce ? form : decode(form, escaping);
  for (let count = isEscapedOnce ? 2 : 1; count <= backslashes; count *= 2) text = JSON.stringify(text).slice(1, -1);
  const depth = Math.max(depthOf(mask), depthOf(open), depthOf(end) - Number(isUrlForm));
  for (let count = 0; count < depth; count += 1) text = percentEncode(text);
  return text;
}

export function escapingOf(form: string, secret: string): Escaping {
  const escaping = secret.includes(form) ? 'none' : form.includes('\\') ? 'json' : form.includes('%') ? 'url' : 'none';
  try {
    decode(form, escaping);
    return escaping;
  } catch {
    // It only looked escaped: the secret itself has a backslash or a percent sign.
    return 'none';
  }
}
