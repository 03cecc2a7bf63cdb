// How the console's requests reach the service, and what it does when no answer comes.
import { ROUTES } from '@stepwell/contract/routes';
import { type OperationName, type Request, urlOf } from '@stepwell/sdk/client';
import { refusalOf, StepwellError } from '@stepwell/sdk/errors';
import { Watched } from './watched.ts';

const READ_TIMEOUT_MS = 30_000;
const UNANSWERED = 'stepwell.unanswered';

export const isReachable = new Watched(true);
/** Counts the requests that were refused for want of a sign-in. */
export const turnedAway = new Watched(0);

/** The service, or a proxy before it, has not said what became of the request. */
export const isUnanswered = (error: unknown): boolean =>
  error instanceof StepwellError && (error.status === 0 || error.status >= 500);

export const unreachable = (): StepwellError =>
  new StepwellError('Stepwell does not answer. Is "stepwell serve" still running?', 0, 'unreachable');

/** The service takes the cookie for a change only beside this header, which no other site can make a browser send. */
export async function send(method: string, url: string, body?: string | Blob, more: object = {}): Promise<string> {
  const signal = method === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined;
  const answer = await fetch(url, { method, body, signal, headers: { ...more, 'x-stepwell-console': '1' } })
    .then(async (response) => (response.ok ? response.text() : refusalOf(response, 'Stepwell')))
    .catch(() => undefined);
  isReachable.set(answer !== undefined);
  if (typeof answer === 'string') return answer;
  if (answer?.status === 401 && url !== ROUTES['tokens.me'].url) turnedAway.set(turnedAway.get() + 1);
  throw answer ?? unreachable();
}

interface Sent {
  readonly operation: OperationName;
  readonly key: string;
  readonly sets: string | undefined;
  isOfEarlierDialog?: true;
}

/** The changes that are under way or have had no answer, by their content. They outlast a reload of the tab. */
const unanswered = new Map<string, Sent>(JSON.parse(sessionStorage.getItem(UNANSWERED) ?? '[]'));
addEventListener('pagehide', () => sessionStorage.setItem(UNANSWERED, JSON.stringify([...unanswered])));

/** FNV-1a, so that a masked input is not stored as text. A browser has no `crypto.subtle` on a page that came without TLS. */
const digestOf = (body = ''): number =>
  new TextEncoder().encode(body).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5);

/** Counts the changes that were answered under the key of an earlier dialog's. */
export const repeats = new Watched(0);

/** A second cancel does no harm, while under the first one's key it would leave alone a run that has been replayed since. */
const MEANT_ANEW: readonly OperationName[] = ['runs.cancel', 'runs.cancelMany', 'tracking.cancel'];
/** These refuse a request at the door, and so say nothing about an earlier try. */
const AT_THE_DOOR = [401, 408, 429];

/** What a change sets, where another can set it back. Pause, Resume and Pause again are three changes, and not two. */
function settingOf({ operation, params }: Request): string | undefined {
  const [, feature] = /^(\w+)\.(pause|unpause|resume|switch)$/.exec(operation) ?? [];
  return feature && JSON.stringify([feature, params]);
}

export function noteNewDialog(): void {
  for (const [content, sent] of unanswered) {
    if (MEANT_ANEW.includes(sent.operation)) unanswered.delete(content);
    else sent.isOfEarlierDialog = true;
  }
}

/** A change keeps its idempotency key until it has an answer, so it counts once from whichever button it is sent again. */
export async function transport(request: Request): Promise<string> {
  const { operation } = request;
  const [{ method }, url, body] = [ROUTES[operation], urlOf(request), request.body as string | Blob];
  const fresh = request.headers['idempotency-key'];
  if (fresh === undefined || body instanceof Blob) return send(method, url, body);
  const content = `${method} ${url} ${digestOf(body)}`;
  const earlier = unanswered.get(content);
  const sets = settingOf(request);
  for (const [other, sent] of unanswered) if (sets && sent.sets === sets) unanswered.delete(other);
  const sent: Sent = { operation, sets, key: fresh, ...earlier };
  unanswered.set(content, sent);
  const forget = (): boolean => unanswered.get(content) === sent && unanswered.delete(content);
  try {
    const answer = await send(method, url, body, { 'idempotency-key': sent.key });
    if (earlier?.isOfEarlierDialog) repeats.set(repeats.get() + 1);
    forget();
    return answer;
  } catch (error) {
    const isOpen = isUnanswered(error) || (earlier && AT_THE_DOOR.includes((error as StepwellError).status));
    if (!isOpen) forget();
    throw error;
  }
}
