// The messages of a step with tools. Each turn stores what it added as a file, and the run holds only those files' handles,
// so no turn stores an earlier one's messages again.
import {
  checkLimit,
  decode,
  encode,
  type FileHandle,
  fileOf,
  fromPlain,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import { TURN_ARGUMENT } from '@stepwell/language';
import { z } from 'zod';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { readWhole, toFile } from '../files/files.ts';

const ROLES = ['system', 'developer', 'user', 'assistant', 'tool'];

function isMessage(value: unknown): boolean {
  if (!(value instanceof Map) || !ROLES.includes(value.get('role'))) return false;
  const content = value.get('content');
  return typeof content === 'string' || Array.isArray(content) || (!content && value.has('tool_calls'));
}

export const messages = z
  .array(z.custom<ValueMap>(isMessage))
  .describe(`a list of maps, each with a role (${ROLES.join(', ')}) and its content`);

export interface Turn {
  readonly messages: readonly ValueMap[];
  readonly inputTokens: number;
  readonly outputTokens: number;
}

export interface History {
  readonly turns: readonly Turn[];
  /** The messages of those turns. */
  readonly past: readonly ValueMap[];
  /** What the model has not seen yet: the step's own messages at first, and later the tools' answers. */
  readonly added: readonly ValueMap[];
}

export async function storeTurn(turn: Turn, { files, signal }: ActionContext): Promise<ValueMap> {
  const json = encode(fromPlain([turn.messages, turn.inputTokens, turn.outputTokens]));
  return toFile(await files.write([Buffer.from(json)], signal), { name: 'turn.json' });
}

function toTurn(bytes: Buffer): Turn {
  const [messages, inputTokens, outputTokens] = decode(String(bytes)) as [ValueMap[], number, number];
  return { messages, inputTokens, outputTokens };
}

function toToolMessage(answer: ValueMap): ValueMap {
  const told: Value = answer.has('error') ? fromPlain({ error: answer.get('error') }) : (answer.get('result') ?? null);
  const content = typeof told === 'string' ? told : encode(told);
  return fromPlain({ role: 'tool', tool_call_id: answer.get('id'), content }) as ValueMap;
}

export async function readHistory(
  opening: { readonly prompt?: string; readonly messages?: readonly ValueMap[] },
  given: ValueMap,
  context: ActionContext,
): Promise<History> {
  // Only the compiler writes this argument, and only beside tools.
  const place = context.toolbox && (given.get(TURN_ARGUMENT) as ValueMap);
  const files = ((place?.get('past') ?? []) as Value[]).map((one) => fileOf(one) as FileHandle);
  const turns = (await readWhole(files, 'the conversation', context)).map(toTurn);
  const asked = opening.prompt ? [fromPlain({ role: 'user', content: opening.prompt }) as ValueMap] : [];
  const added =
    turns.length > 0
      ? ((place?.get('answers') ?? []) as ValueMap[]).map(toToolMessage)
      : [...(opening.messages ?? []), ...asked];
  if (added.length === 0) throw invalidArguments('a conversation needs a "prompt", or at least one of "messages"');
  const size = files.reduce((sum, file) => sum + file.size, Buffer.byteLength(encode(added)));
  checkLimit(context.limits, 'valueBytes', size, 'the conversation');
  return { turns, past: turns.flatMap((turn) => turn.messages), added };
}
