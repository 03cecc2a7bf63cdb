import { unescape as percentDecode } from 'node:querystring';
import { z } from 'zod';
import { permanentError } from '../errors.ts';
import { flag, line, mapWith, optional, text } from '../schemas.ts';

export interface SmtpServer {
  readonly host: string;
  readonly port: number;
  /** TLS from the first byte, and not by STARTTLS. */
  readonly isImplicitTls: boolean;
  readonly login?: { readonly user: string; readonly pass: string };
}

const port = text.transform(Number).pipe(z.int().min(1).max(65_535)).describe('a port');

export const smtp = mapWith({
  host: optional(line),
  port: optional(port),
  tls: optional(flag),
  username: optional(line),
  password: optional(text),
});

const defaultPort = (isImplicitTls: boolean): number => (isImplicitTls ? 465 : 587);

/** A step that names a host gets nothing from the setting, so the setting's password goes to no other server. */
export function chooseServer(
  given: Partial<z.output<typeof smtp>> | undefined,
  smtpUrl: string | undefined,
  sender: string,
): SmtpServer {
  const { host, tls = true, username = sender, password } = given ?? {};
  const login = password === undefined ? undefined : { user: username, pass: password };
  if (host) return { host, port: given?.port ?? defaultPort(tls), isImplicitTls: tls, login };
  if (!smtpUrl) {
    const message =
      'there is no mail server: set STEPWELL_SMTP_URL to a URL such as smtps://user:password@host, or give the step an SMTP host';
    throw permanentError('no_smtp', message);
  }
  const url = new URL(smtpUrl);
  const isImplicitTls = url.protocol === 'smtps:';
  const own = { user: percentDecode(url.username), pass: percentDecode(url.password) };
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || defaultPort(isImplicitTls),
    isImplicitTls,
    login: login ? { ...login, user: given?.username ?? (own.user || sender) } : own.user ? own : undefined,
  };
}
