import type { z } from 'zod';
import type { ActionContext } from '../action.ts';
import { ActionError, permanentError, timedOut } from '../errors.ts';
import { findOnPath } from '../paths.ts';
import { readProgram } from '../program.ts';
import { DURATION, durationMs, line, mapWith, optional } from '../schemas.ts';
import type { Watchdog } from '../shell/watchdog.ts';
import { withTimeout } from '../timeout.ts';

const DEFAULT_TIMEOUT_MS = 20_000;

export const cloudRun = mapWith({
  config: optional(line),
  audience: optional(line),
  timeout: optional(durationMs.describe(DURATION)),
});

/** The token by which Cloud Run admits the worker's `gcloud` account. It is masked from here on. */
export async function identityToken(
  { config, audience, timeout = DEFAULT_TIMEOUT_MS }: z.output<typeof cloudRun>,
  cwd: string,
  watchdog: Watchdog,
  context: ActionContext,
): Promise<string> {
  const gcloud = findOnPath('gcloud');
  if (!gcloud) {
    const message = "an identity token for Cloud Run needs gcloud on the worker's PATH";
    throw permanentError('start_failed', message);
  }
  const argv = [
    gcloud,
    'auth',
    'print-identity-token',
    ...(config ? [`--configuration=${config}`] : []),
    // gcloud refuses an audience for a person's account, so none is made up.
    ...(audience ? [`--audiences=${audience}`] : []),
  ];
  const expired = () => timedOut('gcloud', timeout);
  const printed = await withTimeout(context.signal, timeout, expired, (signal) =>
    readProgram({ label: 'gcloud', argv, cwd, printsSecret: true }, watchdog, { ...context, signal }),
  );
  const token = printed.trim();
  if (!/^[!-~]+$/.test(token)) throw new ActionError({ code: 'invalid_response', message: 'gcloud printed no token' });
  context.secrets.alsoMask([token]);
  return token;
}
