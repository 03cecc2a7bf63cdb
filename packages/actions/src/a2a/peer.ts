import { fromPlain, shorten, toPlain, tryParseJson, type ValueMap } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import type { SendHttp } from '../http/actions.ts';
import { stepUuid } from '../ids.ts';
import { EARLY, INTERNAL_ERROR, OTHER_DIALECT, RPC_ERROR, VERSION_1 } from './protocol.ts';

class OtherDialect extends ActionError {}

/** One step's exchange with a remote agent, over JSON-RPC. */
export class Peer {
  #dialect = EARLY;
  readonly #id: string;

  constructor(
    private readonly url: URL,
    private readonly headers: readonly [string, string][],
    private readonly sendHttp: SendHttp,
    private readonly context: ActionContext,
  ) {
    this.#id = stepUuid(context, 'a2a');
  }

  /** Gives a task, or a message in its place. Every attempt sends the same ids, so a server can tell a repeat. */
  async send(text: string, skillId: string | undefined): Promise<ValueMap> {
    const metadata = skillId === undefined ? undefined : { skill_id: skillId };
    const ask = () => this.#call(this.#dialect.send, { ...this.#dialect.params(this.#id, text), metadata }, true);
    const result = await ask().catch((error) => {
      if (!(error instanceof OtherDialect)) throw error;
      this.#dialect = VERSION_1;
      return ask();
    });
    const wrapped = this.#dialect === VERSION_1 && (result.get('task') ?? result.get('message'));
    return wrapped instanceof Map ? wrapped : result;
  }

  get(taskId: string | null | undefined): Promise<ValueMap> {
    return this.#call(this.#dialect.get, { id: taskId ?? this.#id }, false);
  }

  async #call(method: string, params: object, hasEffect: boolean): Promise<ValueMap> {
    const headers = new Map<string, string | null>([...this.headers, ...this.#dialect.headers]);
    // Under one key, a gateway would answer each later call with the first one's answer.
    headers.set('idempotency-key', hasEffect ? stepUuid(this.context, method) : null);
    const body = fromPlain({ jsonrpc: '2.0', id: this.#id, method, params });
    const response = await this.sendHttp({ method: 'POST', url: this.url, headers, body, as: 'text' }, this.context);
    const parsed = tryParseJson(String((response as ValueMap).get('body')));
    const answer = parsed instanceof Map ? parsed : undefined;
    const result = answer?.get('result');
    if (result instanceof Map) return result;

    const error = RPC_ERROR.safeParse(toPlain(answer?.get('error') ?? null)).data;
    if (!error) throw invalidResponse(`its answer to ${method} is not JSON-RPC`);
    throw new (OTHER_DIALECT.includes(error.code) ? OtherDialect : ActionError)({
      code: 'a2a',
      message: `the remote agent answered ${method} with error ${error.code}: ${shorten(error.message, 300)}`,
      isPermanent: error.code !== INTERNAL_ERROR,
    });
  }
}

export function invalidResponse(reason: string): ActionError {
  const message = `the server does not speak A2A: ${reason}`;
  return permanentError('invalid_response', message);
}
