// A seal stands where a response held a secret, as in `?key=***~Qm9…~`. It says which secret that was and in which form, the
// origin that sent it and the run that got it, and it is signed. It holds nothing that is derived from the secret's value.
import { createHash, createHmac } from 'node:crypto';
import { percentEncode } from '@stepwell/expressions';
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
const SEAL = /(\*\*\*|%2A%2A%2A)~([\w-]{43})(~|\\u007e|%7E|%257E)/g;
/** The same in text that has been escaped any number of times. */
const TAGGED = /(\*\*\*|%2A%2A%2A)~([\w-]{43})(?:~|\\+u007e|%(?:25)*7E)/g;
const BODY = /(?<=\*~|%2A~)[\w-]{43}/g;

/** `scope` is the key of the run's root. */
export interface Sealing {
  readonly seals: Seals;
  readonly scope: string;
}

export interface Found extends Seal {
  /** The seal as it stands in the text. */
  readonly written: string;
  /** The secret's form, as it has to stand there. */
  fill(form: string, escaping: Escaping): string;
}

export function mayHoldSeal(text: string): boolean {
  return text.includes('***~') || text.includes('%2A~');
}

/** It needs no key, so that a run's own seals can be told anywhere. */
export function tagOfScope(scope: string): string {
  return createHash('sha256').update(scope).digest('base64url').slice(0, TAG);
}

/** For what is shown to people, and is never sent again. With a scope, only that run's seals lose their tags. */
export function withoutTags(text: string, scope?: string): string {
  if (!mayHoldSeal(text)) return text;
  const own = scope === undefined ? '' : tagOfScope(scope);
  return text.replace(TAGGED, (written, start: string, body: string) => (body.startsWith(own) ? start : written));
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

  /** Text that only looks like a seal stays as it is. */
  replace(text: string, replace: (seal: Found) => string): string {
    if (!mayHoldSeal(text)) return text;
    return text.replace(SEAL, (written, start: string, body: string, end: string) => {
      const seal = this.#read(body);
      if (!seal) return written;
      const fill = (form: string, escaping: Escaping): string => {
        const now = end === '~' ? decode(form, escaping) : form;
        return start === MASK ? now : percentEncode(now);
      };
      return replace({ ...seal, written, fill });
    });
  }

  /** Hands the seals in stored JSON to another run. With `from`, only those of that run. */
  handOver(json: string, to: string, from?: string): string {
    return json.replace(BODY, (body) => {
      const seal = this.#read(body);
      const isHanded = seal && (from === undefined || seal.scope === tagOfScope(from));
      return isHanded ? this.#body({ ...seal, scope: tagOfScope(to) }) : body;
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

export function escapingOf(form: string, secret: string): Escaping {
  const escaping = secret.includes(form) ? 'none' : form.includes('\\') ? 'json' : form.includes('%') ? 'url' : 'none';
  try {
    decode(form, escaping);
    return escaping;
  } catch {
    return 'none';
  }
}
