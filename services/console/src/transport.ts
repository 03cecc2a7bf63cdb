// How the console's requests reach the service, and what it does when no answer comes.
import { ROUTES } from '@stepwell/contract/routes';
import { type Request, urlOf } from '@stepwell/sdk/client';
import { refusalOf, StepwellError } from '@stepwell/sdk/errors';
import { Watched } from './watched.ts';

const READ_TIMEOUT_MS = 30_000;
/** After this long, the same change is taken to be meant as a new one. */
const KEY_KEPT_MS = 10 * 60_000;

export const isReachable = new Watched(true);
/** Counts the requests that were refused for want of a sign-in. */
export const turnedAway = new Watched(0);

/** The service, or a proxy before it, has not said what became of the request. */
export const isUnanswered = (error: unknown): boolean =>
  error instanceof StepwellError && (error.status === 0 || error.status >= 500);

/** The service takes the cookie for a change only beside this header, which no other site can make a browser send. */
export async function send(method: string, url: string, body?: string | Blob, more: object = {}): Promise<string> {
  const signal = method === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined;
  const answer = await fetch(url, { method, body, signal, headers: { ...more, 'x-stepwell-console': '1' } })
    .then(async (response) => (response.ok ? response.text() : refusalOf(response, 'Stepwell')))
    .catch(() => undefined);
  isReachable.set(answer !== undefined);
  if (typeof answer === 'string') return answer;
  if (answer?.status === 401 && url !== ROUTES['tokens.me'].url) turnedAway.set(turnedAway.get() + 1);
  throw answer ?? new StepwellError('Stepwell does not answer. Is "stepwell serve" still running?', 0, 'unreachable');
}

/** The idempotency keys of the changes that have had no answer, by their content. */
const unanswered = new Map<string, { readonly key: string; readonly sentAt: number; readonly sets?: string }>();

/** What a change sets, where another can set it back. Pause, Resume and Pause again are three changes, and not two. */
function settingOf({ operation, params }: Request): string | undefined {
  const [, feature] = /^(\w+)\.(pause|unpause|resume|switch)$/.exec(operation) ?? [];
  return feature && JSON.stringify([feature, params]);
}

/** A change that has had no answer keeps its idempotency key, so it counts once from whichever button it is sent again. */
export async function transport(request: Request): Promise<string> {
  const [{ method }, url, body] = [ROUTES[request.operation], urlOf(request), request.body as string | Blob];
  const fresh = request.headers['idempotency-key'];
  if (fresh === undefined || body instanceof Blob) return send(method, url, body);
  const content = `${method} ${url} ${body}`;
  const earlier = unanswered.get(content);
  const key = earlier && Date.now() - earlier.sentAt < KEY_KEPT_MS ? earlier.key : fresh;
  const sets = settingOf(request);
  for (const [other, sent] of unanswered)
    if (other === content || (sets && sent.sets === sets)) unanswered.delete(other);
  try {
    return await send(method, url, body, { 'idempotency-key': key });
  } catch (error) {
    // A refusal at the door says nothing about the earlier try.
    const isOpen = isUnanswered(error) || (key !== fresh && (error as StepwellError).status === 401);
    if (isOpen) unanswered.set(content, { key, sets, sentAt: Date.now() });
    throw error;
  }
}
