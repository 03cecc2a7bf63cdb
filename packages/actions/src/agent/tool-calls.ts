// Reads the tool calls in a model's message. They are untrusted: one runs only if it names a listed tool and fits its parameters.
import {
  describe,
  encode,
  filesIn,
  fromPlain,
  parseJson,
  rowsIn,
  shorten,
  type Value,
  ValueError,
  type ValueMap,
  withSuggestion,
} from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import type { ActionContext } from '../action.ts';
import { ActionError } from '../errors.ts';
import type { Offer } from './offers.ts';

const MAX_CALLS_IN_TURN = 128;
const CUT_OFF = 'the reply was cut off at its limit on length, so none of its calls has run';
const MASKED = 'the arguments hold the text of a secret, which a tool cannot be given';

export interface ToolCall {
  readonly name: string;
  /** The call as it stays in the conversation. */
  readonly wire: ValueMap;
  /** For the steps that follow: `{id, tool, input}`, or `{id, error}` for a call that is refused. */
  readonly order: Value;
}

const asMap = (value: Value | undefined): ValueMap => (value instanceof Map ? value : new Map());

const writtenIn = (call: ValueMap): string => encode(asMap(call.get('function')).get('arguments') ?? null);

function notACompletion(reason: string): ActionError {
  return new ActionError({ code: 'invalid_response', message: `the model's reply cannot be used: ${reason}` });
}

export async function readToolCalls(
  { message, unmasked, isCutOff }: { message: ValueMap; unmasked: ValueMap; isCutOff?: boolean },
  offers: readonly Offer[],
  earlier: readonly ValueMap[],
  context: ActionContext,
): Promise<ToolCall[]> {
  const listed = message.get('tool_calls') ?? [];
  if (!Array.isArray(listed)) throw notACompletion(`its "tool_calls" is ${describe(listed)}`);
  if (listed.length > MAX_CALLS_IN_TURN)
    throw notACompletion(`it has ${listed.length} tool calls, and one turn may have ${MAX_CALLS_IN_TURN}`);
  const taken = new Set(earlier.map((one) => one.get('tool_call_id')));
  const calls: ToolCall[] = [];
  const originals = [unmasked.get('tool_calls')].flat();
  for (const [at, call] of listed.map(asMap).entries()) {
    // An answer finds its call by the id, which some servers leave out or repeat.
    let id = call.get('id');
    for (let count = taken.size; typeof id !== 'string' || id === '' || taken.has(id); count += 1) id = `call_${count}`;
    taken.add(id);
    const isMasked = writtenIn(call) !== writtenIn(asMap(originals[at]));
    calls.push(await readCall(call, id, isCutOff ? CUT_OFF : isMasked ? MASKED : undefined, offers, context));
  }
  return calls;
}

async function readCall(
  call: ValueMap,
  id: string,
  fault: string | undefined,
  offers: readonly Offer[],
  context: ActionContext,
): Promise<ToolCall> {
  const asked = asMap(call.get('function'));
  const name = asked.get('name');
  if (typeof name !== 'string' || name === '') throw notACompletion('a tool call names no function');
  const written = asked.get('arguments') ?? '';
  const json = (typeof written === 'string' ? written.trim() : encode(written)) || '{}';
  const parsed = parseArguments(json);
  // Some servers parse the calls in a history, and refuse all of it for one that is not JSON.
  const kept = { name, arguments: parsed instanceof Map ? json : '{}' };
  const wire = new Map(call).set('id', id).set('type', 'function').set('function', fromPlain(kept));

  const shown = shorten(name, 100);
  const refuse = (code: string, message: string): ToolCall => {
    context.log(`the model's call of "${shown}" is refused, and the model is told: ${message}`, 'warn');
    return { name: shown, wire, order: fromPlain({ id, error: { code, message } }) };
  };
  const names = offers.map((offer) => offer.name);
  const offer = offers.find((one) => one.name === name);
  if (!offer) return refuse('unknown_tool', `there is no tool "${shown}"; the tools are ${names.join(', ')}`);
  if (fault) return refuse('invalid_arguments', fault);
  if (typeof parsed === 'string') return refuse('invalid_arguments', `${parsed}: ${shorten(json, 300)}`);
  const unknown = [...parsed.keys()].find((key) => !offer.parameters.includes(key));
  if (unknown !== undefined) {
    const key = shorten(unknown, 100);
    return refuse('invalid_arguments', withSuggestion(`${name} has no parameter "${key}"`, key, offer.parameters));
  }
  // A handle opens its content to whoever holds it.
  if (filesIn(parsed).length + rowsIn(parsed).length > 0)
    return refuse('invalid_arguments', 'the arguments cannot hold the handle of a file or of rows');
  // JSON can escape a secret's characters, so the masking of the message may have missed it.
  if (encode(context.secrets.results.hide(parsed)) !== encode(parsed)) return refuse('invalid_arguments', MASKED);
  try {
    const input = await offer.check(parsed);
    return { name, wire, order: fromPlain({ id, tool: name, input }) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refuse('invalid_arguments', shorten(error.message, 2000));
  }
}

/** Gives the arguments, or says why there are none. */
function parseArguments(json: string): ValueMap | string {
  try {
    const value = parseJson(json, { refusesRepeatedKeys: true });
    return value instanceof Map ? value : 'the arguments must be a JSON object';
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return `the arguments are not valid JSON (${error.message})`;
  }
}
