// One call of the model in a conversation. The tools that it asks for are run by other steps, which the compiler writes.
import { encode, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { permanentError } from '../errors.ts';
import { replyIn } from './content.ts';
import { readHistory, storeTurn, type Turn } from './history.ts';
import { offerTools } from './offers.ts';
import type { Chat, Completion } from './question.ts';
import { readToolCalls } from './tool-calls.ts';

const DEFAULT_MAX_TURNS = 10;

/** Some servers want a model's thinking back with the tool calls that it led to. */
const THINKING_KEYS = ['reasoning_content', 'reasoning_details'];

interface Settings {
  readonly instructions: string;
  readonly prompt?: string;
  readonly messages?: readonly ValueMap[];
  readonly model?: string;
  readonly maxTurns?: number;
}

type Outcome =
  /** The model wants tools: `{turn, calls}`. */
  | { readonly request: Value }
  /** It has answered. `task` is the last thing that the user said, and `record` joins the step's result. */
  | { readonly reply: string; readonly task: string; readonly record: ValueMap };

export async function takeTurn(
  settings: Settings,
  given: ValueMap,
  chat: (request: Chat) => Promise<Completion>,
  context: ActionContext,
): Promise<Outcome> {
  const { instructions, model, maxTurns = DEFAULT_MAX_TURNS } = settings;
  const { results } = context.secrets;
  // The model is sent only what could be stored.
  results.expectAny();
  const hide = <Kept extends Value>(value: Kept): Kept => results.hide(value) as Kept;
  const { turns, past, ...history } = await readHistory(settings, given, context);
  const added = history.added.map(hide);
  const offers = await offerTools(context);
  const sent = withInstructions(hide(instructions), [...past, ...added]);
  const {
    message: unmasked,
    isCutOff,
    ...tokens
  } = await chat({ model, messages: sent, tools: offers.map(({ wire }) => wire) });
  const message = hide(unmasked);

  const reply = replyIn(message, context);
  const number = turns.length + 1;
  const calls = context.toolbox
    ? await readToolCalls({ message, unmasked, isCutOff }, offers, [...past, ...added], context)
    : [];
  if (calls.length === 0) {
    const last = { messages: [...added, fromPlain({ role: 'assistant', content: reply }) as ValueMap], ...tokens };
    const task = sent.findLast((one) => one.get('role') === 'user')?.get('content') ?? '';
    return { reply, task: typeof task === 'string' ? task : encode(task), record: recordOf([...turns, last]) };
  }
  // Nobody would read what these tools give, so they are not run.
  if (number >= maxTurns) {
    const names = [...new Set(calls.map(({ name }) => name))].join(', ');
    throw permanentError(
      'turn_limit',
      `the model still asks for tools (${names}) in turn ${number}, and "maxTurns" is ${maxTurns}`,
    );
  }
  const said = fromPlain({
    role: 'assistant',
    content: reply || null,
    tool_calls: calls.map(({ wire }) => wire),
  }) as ValueMap;
  for (const key of THINKING_KEYS) if (message.get(key)) said.set(key, message.get(key) as Value);
  const turn = await storeTurn({ messages: [...added, said], ...tokens }, context);
  return { request: fromPlain({ text: reply, calls: calls.map(({ order }) => order), turn }) };
}

/** Many chat templates take one system message, so the instructions join the conversation's own. */
function withInstructions(instructions: string, messages: readonly ValueMap[]): readonly ValueMap[] {
  if (instructions === '') return messages;
  const own = messages[0]?.get('role') === 'system' && messages[0].get('content');
  const isJoined = typeof own === 'string';
  const system = fromPlain({ role: 'system', content: isJoined ? `${own}\n\n${instructions}` : instructions });
  return [system as ValueMap, ...messages.slice(isJoined ? 1 : 0)];
}

function recordOf(turns: readonly Turn[]): ValueMap {
  const total = (key: 'inputTokens' | 'outputTokens'): number => turns.reduce((sum, turn) => sum + turn[key], 0);
  const usage = { inputTokens: total('inputTokens'), outputTokens: total('outputTokens') };
  return fromPlain({ messages: turns.flatMap(({ messages }) => messages), turns: turns.length, usage }) as ValueMap;
}
