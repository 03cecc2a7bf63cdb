import {
  type ActionContext,
  ActionError,
  publishedAs,
  type Registry,
  standIns,
  type TableEffect,
  unresolved,
} from '@stepwell/actions';
import { copy, encode, fileOf, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { formatKref } from '@stepwell/language';
import type { Answer } from '../file/schema.ts';
import { kindOf } from '../kinds.ts';

/** An attempt that a mock answers. */
export interface Question {
  readonly action: string;
  readonly args: ValueMap;
  readonly context: ActionContext;
  readonly registry: Registry;
  readonly workspace: string;
}

const asText = (value: Value | undefined = '', end = ''): string =>
  typeof value === 'string' ? value : encode(value) + end;

async function asBytes(value: Value | undefined, { files, signal }: ActionContext, end = ''): Promise<Buffer> {
  const file = fileOf(value);
  return file ? Buffer.concat(await files.readAll([file], signal)) : Buffer.from(asText(value, end));
}

/** What the action gives, or throws, when the world answers as the mock says. */
export async function resultOf(answer: Answer, question: Question): Promise<Value> {
  const { action, args, context, workspace } = question;
  const kind = kindOf(action);
  if (answer.error !== undefined) {
    const error = typeof answer.error === 'string' ? { message: answer.error } : answer.error;
    const { code = kind === 'http' ? 'network' : 'action', message = `${action} failed`, status, retryable } = error;
    throw new ActionError({ code, message, status, isPermanent: retryable === false });
  }
  if (kind === 'http') {
    const { status = 200, body = '', takes: takesMs = 0 } = answer;
    const given = Object.entries(answer.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    const type = typeof body === 'string' ? [] : [['content-type', fileOf(body)?.type ?? 'application/json']];
    const headers = Object.fromEntries([...type, ...given]);
    return standIns.http(action, args, { status, headers, body: await asBytes(body, context), takesMs }, context);
  }
  if (kind === 'command') {
    const { stdout, stderr = '', exitCode = 0 } = answer;
    const outputs = Object.entries(answer.outputs ?? {}).map(([key, value]) => `${key}=${value}\n`);
    const printed = { stdout: await asBytes(stdout, context, '\n'), stderr, exitCode, outputs: outputs.join('') };
    return standIns.command(action, args, printed, workspace, context);
  }
  if (kind === 'agent') {
    const toolCalls = answer.toolCalls?.map(({ name, args: given = new Map() }) => ({ name, args: asText(given) }));
    const { reply = toolCalls ? '' : 'Done.', score = 1 } = answer;
    if (action === 'agent.run')
      return standIns.agent(args, { reply: asText(reply), score, toolCalls }, workspace, context);
    return fromPlain({ text: asText(reply), task: { status: { state: 'completed' } } });
  }
  const given = copy(answer.result ?? null);
  if (action === 'rows.read')
    return standIns.rowsRead(await question.registry.find(action), args, given ?? [], context);
  if (given !== null && !(given instanceof Map)) return given;
  const usual = fromPlain(await usualResult(question, given));
  return usual instanceof Map && given ? new Map([...usual, ...given]) : (given ?? usual);
}

/** What a built-in action gives when all goes well, so that a mock says only what is particular to its test. */
async function usualResult({ action, args, context, registry }: Question, given: ValueMap | null): Promise<unknown> {
  const run = async (changes: Record<string, Value>) =>
    (await registry.find(action)).run(new Map([...args, ...Object.entries(changes)]), context);
  if (action === 'sql.query') {
    const rows = given?.get('rows') ?? [];
    return { rows, rowCount: Array.isArray(rows) ? rows.length : 0 };
  }
  if (action === 'notify.send') return { channels: channelsOf(args), delivered: channelsOf(args) };
  if (action === 'file.write') return { path: args.get('path') };
  if (action === 'rows.write') return standIns.rowsWrite(await registry.find(action), args, context);
  if (action === 'queue.enqueue') return context.idempotencyKey;
  if (action === 'email.send') {
    const composed = await run({ dryRun: true });
    const parts = composed.kind === 'result' && composed.value instanceof Map ? composed.value : [];
    const sent = { delivered: true, sent: true, rejected: [], dry_run: undefined, rendered: undefined };
    return { ...Object.fromEntries(parts), ...sent };
  }
  if (!action.startsWith('entity.') || !registry.isBuiltIn(action)) return null;
  // These only describe their effect. A file to attach may be one that a mocked step would have made.
  const described = await run(args.has('file') ? { file: null } : {});
  return described.kind === 'effect' ? entityResult(described.effect, given !== null) : null;
}

export function channelsOf(args: ValueMap): string[] {
  const named = [args.get('channels') ?? []].flat().filter((channel) => channel !== null && channel !== '');
  return named.length > 0 ? [...new Set(named.map(String))] : ['dashboard'];
}

function entityResult({ name, args }: TableEffect, isGiven: boolean): object | null {
  if (name === 'entity.resolve') {
    if (isGiven)
      return { found: true, ...(args.mode === 'all' ? { count: 1 } : { matched_name: `test.${args.kind}` }) };
    return unresolved(args);
  }
  if (!('entity' in args)) return null;
  const { entity } = args;
  const item = formatKref({ ...entity, revision: undefined });
  const revision = formatKref({ ...entity, revision: entity.revision ?? 1 });
  if (name === 'entity.tag') return { revision_kref: revision, new_tag: args.tag, tagged: true };
  return name === 'entity.publish' ? publishedAs(args, 1) : { item_kref: item, deprecated: 'true' };
}
