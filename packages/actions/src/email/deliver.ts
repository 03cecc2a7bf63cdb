import { once } from 'node:events';
import net from 'node:net';
import { shorten } from '@stepwell/expressions';
import { createTransport } from 'nodemailer';
import type { ActionContext } from '../action.ts';
import { ActionError, messageOf, timedOut } from '../errors.ts';
import { guardedLookup, isLinkLocal, refusalOf } from '../http/addresses.ts';
import { Masker } from '../secrets/masker.ts';
import { withTimeout } from '../timeout.ts';
import type { Mail } from './compose.ts';
import type { SmtpServer } from './server.ts';

const DEFAULT_TIMEOUT_MS = 60_000;

export interface AddressRules {
  isRefused?(address: string): boolean;
  isLoopback?(address: string): boolean;
}

/** Hands a message to a server, and gives the recipients that it refused while it took others. */
export async function deliver(
  mail: Mail,
  server: SmtpServer,
  context: ActionContext,
  rules: AddressRules,
): Promise<string[]> {
  const label = `the mail server ${server.host}:${server.port}`;
  // Only what the server says can hold the password, so a short one spoils no address in the result.
  const masker = new Masker(server.login?.pass ? [server.login.pass] : []);
  const quote = (said: string): string => shorten(masker.text(said).replace(/\s+/g, ' '), 300);
  const timeoutMs = context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : undefined;
  const expired = () => timedOut(label, DEFAULT_TIMEOUT_MS);
  try {
    const { rejected, rejectedErrors = [] } = await withTimeout(context.signal, timeoutMs, expired, (signal) =>
      exchange(mail, server, signal, rules).finally(() => signal.throwIfAborted()),
    );
    for (const { recipient, response = '' } of rejectedErrors) {
      context.log(`${label} refused ${recipient}: ${quote(response)}`, 'warn');
    }
    return rejected;
  } catch (error) {
    if (error instanceof ActionError) throw error;
    const { responseCode } = error as { responseCode?: number };
    const message = `${label} failed: ${quote(messageOf(error))}`;
    if (!responseCode) throw new ActionError({ code: 'network', message });
    // Not as `status`, which `retry` reads as HTTP's: there a 5xx is the passing kind.
    const detailsJson = JSON.stringify({ smtpCode: responseCode });
    throw new ActionError({ code: 'smtp', message, detailsJson, isPermanent: responseCode >= 500 });
  }
}

/** The socket is opened here, so that the rules apply to the very address that it uses. */
async function exchange(
  { raw, envelope }: Mail,
  { host, port, isImplicitTls, login }: SmtpServer,
  signal: AbortSignal,
  { isRefused = isLinkLocal, isLoopback = (address) => /^(::1$|(::ffff:)?127\.)/.test(address) }: AddressRules,
) {
  const refusal = refusalOf(host, isRefused);
  if (refusal) throw refusal;
  // The waits below report a socket error. This listener only keeps a late one from ending the process.
  const connection = net.connect({ host, port, lookup: guardedLookup(isRefused) }).on('error', () => {});
  try {
    await once(connection, 'connect', { signal });
    const isLocal = isLoopback(connection.remoteAddress ?? '');
    const transport = createTransport({
      host,
      port,
      connection,
      secure: isImplicitTls,
      requireTLS: login !== undefined && !isLocal,
      // A relay on this machine seldom has a certificate for its name, and may be spoken to in the clear anyway.
      tls: { rejectUnauthorized: !isLocal },
      auth: login,
      disableFileAccess: true,
      disableUrlAccess: true,
    });
    return await transport.sendMail({ envelope, raw, signal });
  } finally {
    connection.destroy();
  }
}
