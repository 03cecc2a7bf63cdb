import fs from 'node:fs';
import path from 'node:path';
import { saveWhole } from '@stepwell/actions';
import type { StepwellError } from '@stepwell/sdk';
import { downloadFile, uploadFile } from '@stepwell/sdk/files';
import { parseExact } from '@stepwell/sdk/json';
import { type Call, requestBytes } from '@stepwell/sdk/transport';
import { UsageError, withNext } from '../errors.ts';
import { again, commandFor } from '../output/command-line.ts';
import type { RunClient } from './client.ts';

const RETRY_FOR_MS = 5000;

type Request = [method: string, path: string[], options?: Call];

/** Gives the answer parsed. */
export type Ask = <T>(...request: Request) => Promise<T>;

/** Calls of the HTTP API, whose answer is bytes, text or JSON. */
export function callsTo(url: string, token: string | undefined) {
  const bytes = (...request: Request): Promise<ArrayBuffer> =>
    requestBytes({ url, token, retryForMs: RETRY_FOR_MS }, ...request).catch((error) => {
      throw advise(error, url);
    });
  const call = async (...request: Request): Promise<string> => new TextDecoder().decode(await bytes(...request));
  const ask: Ask = async (...request) => parseExact(await call(...request));
  const connection = { url, token, retryForMs: RETRY_FOR_MS };
  const explain = (error: StepwellError): Promise<never> => Promise.reject(advise(error, url));
  const files: RunClient['files'] = {
    upload: async (file) =>
      JSON.stringify(
        await uploadFile(connection, await fs.openAsBlob(file), { name: path.basename(file) }).catch(explain),
      ),
    download: async (name, file) => saveWhole(file, await downloadFile(connection, name, {}).catch(explain)),
  };
  return { bytes, call, ask, files };
}

/** Adds what a command's user can do about a failed call. */
function advise(error: StepwellError, url: string): Error {
  if (error.status === 401) {
    const lack = `${url} needs a valid token in STEPWELL_TOKEN. "stepwell token create" makes one, where the service runs.`;
    return withNext(new UsageError(lack), 'Once it is set', again() ?? commandFor('runs'));
  }
  const { hostname, port } = new URL(url);
  const isHere = error.status === 0 && port !== '' && ['127.0.0.1', 'localhost'].includes(hostname);
  return isHere ? withNext(error, 'To start a service there', commandFor('serve', [], '--port', port)) : error;
}
