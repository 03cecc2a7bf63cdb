import { setMaxListeners } from 'node:events';
import { ActionError } from '@stepwell/actions';
import { checkContainers } from '@stepwell/expressions';
import type { Failure } from '@stepwell/machine';
import { parseExact, stringifyExact } from '@stepwell/sdk/json';
import { HOST_CALLS } from './api/index.ts';
import type { Host } from './host.ts';
import type { Serve, Thread } from './script-thread.ts';
import type { Answer, Job } from './thread/protocol.ts';

const CODES: Readonly<Record<string, string>> = { NotFound: 'not_found', InputError: 'invalid_arguments' };

function failureOf(error: unknown): Failure {
  if (error instanceof ActionError) return error.failure;
  const { name, code, message } = error as NodeJS.ErrnoException;
  return { code: typeof code === 'string' ? code : (CODES[name] ?? 'script'), message };
}

async function answerCall(name: string, argsJson: string, host: Host): Promise<Answer> {
  const { signal, secrets } = host.context;
  try {
    signal.throwIfAborted();
    checkContainers(argsJson);
    return { json: stringifyExact(await HOST_CALLS[name]?.run(parseExact(argsJson), host)) };
  } catch (error) {
    const failure = failureOf(error);
    return { failure: { ...failure, message: secrets.masker.text(`g.${name}: ${failure.message}`) } };
  }
}

/** Runs a script and serves its calls. None begins after `signal`, and all have ended when this does. */
export async function execute(thread: Thread, job: Job, given: Host, signal: AbortSignal): Promise<Answer> {
  const ended = new AbortController();
  const end = (): void => ended.abort(signal.reason);
  setMaxListeners(0, ended.signal);
  signal.addEventListener('abort', end);
  const host = { ...given, context: { ...given.context, signal: ended.signal } };
  const underWay = new Map<Promise<Answer>, string>();

  const serve: Serve = async (request) => {
    if (request.kind === 'log') {
      host.context.log(request.message, request.level);
      return {};
    }
    const answer = answerCall(request.name, request.argsJson, host);
    underWay.set(answer, request.name);
    return answer.finally(() => underWay.delete(answer));
  };
  try {
    const answer = await thread.run(job, signal, serve);
    for (const name of new Set(answer.failure ? [] : underWay.values())) {
      if (name !== 'wait') host.context.log(`the script ended before g.${name} had; it may lack an "await"`, 'warn');
    }
    return answer;
  } finally {
    signal.removeEventListener('abort', end);
    end();
    await Promise.all(underWay.keys());
  }
}
