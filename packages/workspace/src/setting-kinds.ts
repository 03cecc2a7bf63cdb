// How a setting's text is read, whether it comes from a flag, a variable or the file.
import { readRedisUrl } from '@stepwell/engine/redis-url';
import { isLabel, parseDurationMs, type Shape, shapes } from '@stepwell/language';

export interface Kind<T> extends Shape {
  /** Completes "must be …". */
  readonly wanted: string;
  read(text: string): T | undefined;
}

const UNITS: Readonly<Record<string, number>> = { '': 1, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };

export const startingWith = (scheme: string): Shape => shapes.shapeOf({ type: 'string', pattern: `^${scheme}://` });

export const text: Kind<string> = {
  ...shapes.text,
  wanted: 'text',
  read: (written) => written || undefined,
};
export const duration: Kind<number> = {
  ...shapes.duration,
  wanted: 'a duration such as 30s',
  read: parseDurationMs,
};
/** A bare 30 would be seconds, and 0 might be meant as "never": either would delete nearly everything. */
export const age: Kind<number> = {
  ...shapes.shapeOf({ type: 'string', pattern: '[a-z]$' }),
  wanted: 'a duration with its unit, such as 30d',
  read: (written) => (/[a-z]$/.test(written) && parseDurationMs(written)) || undefined,
};
export const boolean: Kind<boolean> = {
  ...shapes.boolean,
  wanted: 'true or false',
  read: (written) => (/^(true|1|false|0)$/i.test(written) ? /^(true|1)$/i.test(written) : undefined),
};
export const count: Kind<number> = {
  ...shapes.shapeOf({ type: ['integer', 'string'], minimum: 1, pattern: '^[1-9][\\d_]*$' }),
  wanted: 'a whole number from 1',
  read: (written) => (/^[1-9][\d_]{0,14}$/.test(written) ? Number(written.replaceAll('_', '')) : undefined),
};
export const size: Kind<number> = {
  ...shapes.shapeOf({ type: ['integer', 'string'], minimum: 1, pattern: '^[1-9]\\d* *([KkMmGg][Ii][Bb])?$' }),
  wanted: 'a number of bytes, or a size such as 16MiB',
  read(written) {
    const [, amount, unit = ''] = /^([1-9]\d{0,11}) *([kmg]ib)?$/i.exec(written) ?? [];
    return amount === undefined ? undefined : Number(amount) * (UNITS[unit.toLowerCase()] ?? 1);
  },
};
export const labels: Kind<string[]> = {
  ...shapes.oneOrList(shapes.text),
  wanted: 'labels of letters, digits, "_", "." and "-", with commas between them',
  read(written) {
    const list = written.split(',').map((label) => label.trim());
    return list.every(isLabel) ? [...new Set(list)] : undefined;
  },
};
export const build: Kind<string> = {
  ...shapes.text,
  wanted: 'up to 63 letters, digits, "_", "." and "-"',
  read: (written) => (isLabel(written) ? written : undefined),
};
export const actionNames: Kind<string[]> = {
  ...shapes.oneOrList(shapes.text),
  wanted: 'names of actions such as billing.charge, or billing.* for all of a module',
  read(written) {
    const list = written.split(',').flatMap((name) => name.trim() || []);
    return list.every((name) => /^[^.*]+\.(\*|[\p{ID_Continue}$]+)$/u.test(name)) ? list : undefined;
  },
};
export const url = (scheme: string): Kind<string> => ({
  ...startingWith(`${scheme}\\w*`),
  wanted: `a URL that starts with ${scheme}://`,
  read: (written) => (/^(\w+):\/\//.exec(written)?.[1]?.startsWith(scheme) ? written : undefined),
});
export const redisUrl: Kind<string> = {
  ...startingWith('rediss?(\\+sentinel)?'),
  wanted:
    'a URL that starts with redis:// or rediss://, or one like redis+sentinel://HOST:PORT,HOST:PORT/NAME, with any password percent-encoded',
  read: (written) => readRedisUrl(written) && written,
};

export const httpUrl: Kind<string> = {
  ...startingWith('https?'),
  wanted: 'a URL that starts with http:// or https://, and has no password or query',
  read: (written) =>
    URL.canParse(written) && /^https?:\/\/[^@?#]+$/.test(written) ? written.replace(/\/+$/, '') : undefined,
};
export const traceUrl: Kind<string> = {
  ...startingWith('https?'),
  wanted: 'a URL that starts with http:// or https://, and has {traceId} in it',
  read: (written) => (URL.canParse(written) && /^https?:\/\/.*\{traceId\}/.test(written) ? written : undefined),
};
export const logFormat: Kind<'text' | 'json'> = {
  ...shapes.shapeOf({ enum: ['text', 'json'] }),
  wanted: 'text or json',
  read: (written) => (written === 'text' || written === 'json' ? written : undefined),
};
export const portNumber: Kind<number> = {
  ...shapes.shapeOf({ type: 'integer', minimum: 0, maximum: 65_535 }),
  wanted: 'a port from 0 to 65535',
  read: (written) => (/^\d{1,5}$/.test(written) && Number(written) < 2 ** 16 ? Number(written) : undefined),
};
export const token: Kind<string> = {
  ...shapes.text,
  wanted: 'at least 16 ASCII characters, without spaces',
  read: (written) => (/^[!-~]{16,}$/.test(written) ? written : undefined),
};

export const apiKey: Kind<string> = {
  ...shapes.text,
  wanted: 'ASCII characters, without spaces',
  read: (written) => (/^[!-~]+$/.test(written) ? written : undefined),
};
export const smtpUrl: Kind<string> = {
  ...startingWith('smtps?'),
  wanted: 'a URL such as smtps://user:password@host:465 or smtp://host:587, with no path or query',
  read: (written) => (URL.canParse(written) && /^smtps?:\/\/[^/?#]+\/?$/.test(written) ? written : undefined),
};

/** Whether what is sent to this URL is encrypted, or stays on this machine. */
export function isConfidential(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || (protocol === 'http:' && /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname));
}

/** A slash at its end is part of an issuer's name. With a path in `.well-known`, the client would not check that name. */
export const issuer: Kind<string> = {
  ...startingWith('https?'),
  wanted: 'an https:// URL (or http:// on loopback) with no password, query or "/.well-known/"',
  read: (written) =>
    httpUrl.read(written) && isConfidential(written) && !written.includes('/.well-known/') ? written : undefined,
};
export const scopes: Kind<string[]> = {
  ...shapes.oneOrList(shapes.text),
  wanted: 'names of scopes, with spaces or commas between them',
  read: (written) => (/^[ !#-[\]-~]+$/.test(written) ? written.split(/[ ,]+/).filter(Boolean) : undefined),
};
export const lifetime: Kind<number> = {
  ...age,
  wanted: 'a duration with its unit, from 1s to 365d',
  read(written) {
    const ms = age.read(written) ?? 0;
    return ms >= 1000 && ms <= 365 * 86_400_000 ? ms : undefined;
  },
};
