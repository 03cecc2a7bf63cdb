import type { Transport } from '@stepwell/sdk/client';
import type { StepwellError } from '@stepwell/sdk/errors';
import { overHttp } from '@stepwell/sdk/http';
import { UsageError, withNext } from '../errors.ts';
import { again, commandFor } from '../output/command-line.ts';

const RETRY_FOR_MS = 5000;

/** The SDK's HTTP, with what a command's user can do about a failed call. */
export function remote(url: string, token: string | undefined): Transport {
  const send = overHttp({ url, token, retryForMs: RETRY_FOR_MS });
  return (request) => send(request).catch((error) => Promise.reject(advise(error, url)));
}

function advise(error: StepwellError, url: string): Error {
  if (error.status === 401) {
    const lack = `${url} needs a valid token in STEPWELL_TOKEN. "stepwell token create" makes one, where the service runs.`;
    return withNext(new UsageError(lack), 'Once it is set', again() ?? commandFor('runs'));
  }
  const { hostname, port } = new URL(url);
  const isHere = error.status === 0 && port !== '' && ['127.0.0.1', 'localhost'].includes(hostname);
  return isHere ? withNext(error, 'To start a service there', commandFor('serve', [], '--port', port)) : error;
}
