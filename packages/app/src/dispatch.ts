// The one way from any transport to a handler.
import { randomUUID } from 'node:crypto';
import { buffer, text } from 'node:stream/consumers';
import { fields, type Name, OPERATIONS, type Operation } from '@stepwell/contract';
import type { Request, Transport } from '@stepwell/sdk/client';
import { stringifyExact } from '@stepwell/sdk/json';
import { audited } from './access/audit.ts';
import { type Caller, requireRole } from './access/callers.ts';
import { ACCESS } from './access/handlers.ts';
import { checkScope, requireUnlimited, scopeFor } from './access/scope.ts';
import { BULKS } from './bulks/handlers.ts';
import { type Bytes, type Context, type Handler, type Installation, JsonStream } from './context.ts';
import { DASHBOARDS } from './dashboards/handlers.ts';
import { DECISIONS } from './decisions/handlers.ts';
import { DOCUMENTS } from './documents/handlers.ts';
import { ENTITIES } from './entities/handlers.ts';
import { toProblem } from './errors.ts';
import { FILES } from './files/handlers.ts';
import { check, readInput } from './input.ts';
import { INSTALLATION } from './installation/handlers.ts';
import { INTEGRATIONS } from './integrations/handlers.ts';
import { LEDGER } from './ledger/handlers.ts';
import { OVERVIEW } from './overview/handlers.ts';
import { PAUSES } from './pauses/handlers.ts';
import { QUEUES } from './queues/handlers.ts';
import { REPLAY } from './replay/handlers.ts';
import { RUNS } from './runs/handlers.ts';
import { SIGN_INS } from './sign-ins/handlers.ts';
import { STARTS } from './starts/handlers.ts';
import { TRACKING } from './tracking/handlers.ts';
import { VERSIONS } from './versions/handlers.ts';
import { WORKFLOWS } from './workflows/handlers.ts';

const HANDLERS: { readonly [N in Name]: Handler<N> } = {
  ...{ ...WORKFLOWS, ...STARTS, ...RUNS, ...DECISIONS, ...LEDGER, ...REPLAY, ...QUEUES, ...FILES, ...PAUSES, ...BULKS },
  ...{
    ...DOCUMENTS,
    ...ENTITIES,
    ...TRACKING,
    ...DASHBOARDS,
    ...ACCESS,
    ...SIGN_INS,
    ...INSTALLATION,
    ...INTEGRATIONS,
    ...VERSIONS,
    ...OVERVIEW,
  },
};

/** Its body is a stream where the operation takes one, and is otherwise whole. */
export type Incoming = Request<string | Buffer | AsyncIterable<Uint8Array>>;

interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Bytes;
}

/** Checks a request against the contract, and gives its handler's answer. It throws where the request is refused. */
export function dispatch(
  { engine, workspace }: Installation,
  caller: Caller,
  request: Incoming,
  releaseBody = (): void => {},
): Promise<Reply> {
  const operation: Operation = OPERATIONS[request.operation];
  requireRole(caller, operation.role);
  const scope = scopeFor(caller, operation.role);
  if (!operation.scope) requireUnlimited(scope, 'What belongs to no workflow');
  const { headers, signal = engine.closing } = request;
  const idempotencyKey = check('Idempotency-Key', fields.name.optional(), headers['idempotency-key']);
  const asker = { actor: caller.name, groups: caller.groups, id: idempotencyKey ?? randomUUID() };
  const reply = { status: operation.statuses?.[0] ?? 200, headers: {} };
  const context: Context = {
    engine,
    workspace,
    caller,
    scope,
    asker,
    idempotencyKey,
    headers,
    signal,
    reply,
    releaseBody,
  };
  const handle = audited(request.operation, HANDLERS[request.operation] as Parameters<typeof audited>[1]);
  const input = readInput(operation, request);
  // Nothing here awaits, so the request's body is not kept in memory while its handler waits for a run.
  const handled = scope
    ? checkScope(operation, input, context).then(() => handle(input, context))
    : handle(input, context);
  return toReply(operation, context, handled);
}

async function toReply({ output }: Operation, { reply }: Context, handled: Promise<unknown>): Promise<Reply> {
  const answer = await handled;
  if (typeof output !== 'function') return { ...reply, body: answer as Bytes };
  return { ...reply, body: answer instanceof JsonStream ? answer.pieces : stringifyExact(answer) };
}

async function* asBytes(body: Bytes): AsyncGenerator<Uint8Array> {
  for await (const piece of body) yield typeof piece === 'string' ? Buffer.from(piece) : piece;
}

type AnyBody = Incoming['body'] | Request['body'];

async function openBody({ operation, body }: Request<AnyBody>): Promise<Incoming['body']> {
  const bytes = typeof body === 'function' ? body() : body instanceof Blob ? body.stream() : body;
  const isWhole = (OPERATIONS[operation] as Operation).body === 'bytes' && typeof bytes === 'object';
  return isWhole && !Buffer.isBuffer(bytes) ? buffer(bytes) : bytes;
}

/** Calls the handlers in this process. A refusal is thrown as over HTTP, and any other error as it is. */
export function inProcess(installation: Installation, caller: Caller): Transport<AnyBody> {
  return async (request) => {
    const { output }: Operation = OPERATIONS[request.operation];
    const body = await openBody(request);
    try {
      const { body: answer } = await dispatch(installation, caller, { ...request, body });
      if (typeof answer === 'string') return answer;
      return typeof output === 'function' ? await text(asBytes(answer)) : asBytes(answer);
    } catch (error) {
      const problem = toProblem(error);
      throw problem && problem.status < 500 ? problem.toSdkError() : error;
    }
  };
}
