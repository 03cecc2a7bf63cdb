// Actions whose contact with the world is replaced by a given answer. All else is their own code, so that a test sees
// the results and the failures that a run would.

import fs from 'node:fs';
import { STATUS_CODES } from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import { fileOf, fileValue, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { PYTHON_ACTION, TURN_ARGUMENT } from '@stepwell/language';
import type { Dispatcher } from 'undici';
import type { Action, ActionContext } from './action.ts';
import { agentRun } from './agent/action.ts';
import { messages, readHistory } from './agent/history.ts';
import { ActionError, invalidArguments, timedOut } from './errors.ts';
import { httpActions, type SendHttp, withoutPage } from './http/actions.ts';
import { pythonStep } from './python/action.ts';
import { createRows } from './rows/store.ts';
import { text } from './schemas.ts';
import { shellStep } from './shell/action.ts';
import { buildEnvironment } from './shell/environment.ts';
import { jobOf } from './shell/job.ts';
import { runStep } from './shell/step.ts';
import { Watchdog } from './shell/watchdog.ts';

/** No process is started, so this never starts its own. */
const IDLE_WATCHDOG = new Watchdog(false);

/** The action gave up before its answer came. */
export class GaveUp extends ActionError {
  constructor(
    what: string,
    readonly afterMs: number,
  ) {
    super(timedOut(what, afterMs).failure);
  }
}

async function resultOf(action: Action | undefined, args: ValueMap, context: ActionContext): Promise<Value> {
  const result = await action?.run(args, context);
  if (result?.kind !== 'result') throw new Error('only an action that gives a result has a stand-in');
  return result.value;
}

/** The folder may be one that an earlier step, which was not run either, would have made. */
function withoutFolder(args: ValueMap): ValueMap {
  return new Map([...args].filter(([name]) => name !== 'folder'));
}

export interface Response {
  readonly status: number;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
  readonly takesMs: number;
}

/** Throws what a request or a file's text would fail with before it is sent or written, whatever the answer is to be. */
export async function checkSending(name: string, args: ValueMap, context: ActionContext): Promise<void> {
  if (name.startsWith('http.')) {
    const { checkRequest } = await import('./http/client.ts');
    await httpActions(checkRequest)[name]?.run(withoutPage(args), context);
  } else if (name === 'file.write') {
    const [content, charset] = [args.get('content'), String(args.get('charset') ?? '') || undefined];
    const { checkCharset, encodeText } = await import('./files/charset.ts');
    if (charset) checkCharset(charset);
    if (typeof content === 'string') encodeText(content, '"content"', charset);
  }
}

/** Whether this is a call of `rows.read` or `rows.write` that touches no disk, and so needs no stand-in. */
export function isTableInMemory(name: string, args: ValueMap): boolean {
  return name === 'rows.read' ? fileOf(args.get('from')) !== undefined : name === 'rows.write' && !args.get('to');
}

/** `found` is the file that lies at the step's path, or a list of its rows. */
export function rowsRead(action: Action, args: ValueMap, found: Value, context: ActionContext): Promise<Value> {
  if (Array.isArray(found)) return createRows(found, context);
  const [file, from] = [fileOf(found), args.get('from')];
  if (!file) throw invalidArguments('a mock of rows.read needs a "result" that is a list or {$file: PATH}');
  const named = fileValue({ ...file, name: fileOf(from)?.name ?? String(from) });
  return resultOf(action, new Map(args).set('from', named), context);
}

/** The file is made in memory, so the result has its real size and digest. */
export async function rowsWrite(action: Action, args: ValueMap, context: ActionContext): Promise<Value> {
  const to = args.get('to');
  if (!to) return resultOf(action, args, context);
  const file = (await resultOf(action, new Map(args).set('to', null).set('name', to), context)) as ValueMap;
  return new Map([['path', to], ...[...file].filter(([key]) => !['name', 'type', '$file'].includes(key))]);
}

/** `response` is the last one: a redirect is not followed. */
export async function http(name: string, args: ValueMap, response: Response, context: ActionContext): Promise<Value> {
  const { HttpClient, DEFAULT_TIMEOUT_MS } = await import('./http/client.ts');
  const { status, headers, body, takesMs } = response;
  const send: SendHttp = (sent, sending) => {
    const timeoutMs = sent.timeout ?? (context.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : Number.POSITIVE_INFINITY);
    const request = async (): Promise<object> => {
      if (takesMs >= timeoutMs) throw new GaveUp(`${sent.method} ${sent.url.origin}${sent.url.pathname}`, timeoutMs);
      const statusText = STATUS_CODES[status] ?? '';
      return { statusCode: status, statusText, headers, body: Readable.from([body]) };
    };
    const client = new HttpClient(undefined, { request } as unknown as Dispatcher);
    return client.send({ ...sent, followsRedirects: false }, sending);
  };
  return resultOf(httpActions(send)[name], args, context);
}

export interface Printed {
  readonly stdout: Buffer;
  readonly stderr: string;
  readonly exitCode: number;
  /** What a job's step writes to `$DEPLITE_OUTPUT`. */
  readonly outputs: string;
}

/** The variables that a shell or Python step's process would have. */
export function environment(args: ValueMap, workspace: string, context: ActionContext): NodeJS.ProcessEnv {
  const job = jobOf(args, context);
  try {
    return buildEnvironment(args, job, workspace, context);
  } finally {
    job?.cleanUp();
  }
}

export async function command(
  name: string,
  args: ValueMap,
  printed: Printed,
  workspace: string,
  context: ActionContext,
): Promise<Value> {
  const job = jobOf(args, context);
  try {
    // Neither Python nor the script need be on this machine.
    const step =
      name === PYTHON_ACTION
        ? pythonStep(withoutFolder(args).set('python', process.execPath).set('script', null), workspace, context)
        : shellStep(withoutFolder(args), job, workspace, context);
    const outputFile = job?.variables(workspace).DEPLITE_OUTPUT;
    if (outputFile) fs.writeFileSync(outputFile, printed.outputs);
    return await runStep(step, args, IDLE_WATCHDOG, context, async ({ onStdout, onStderr }) => {
      onStdout(printed.stdout);
      onStderr(printed.stderr);
      return { code: printed.exitCode, signal: null };
    });
  } finally {
    job?.cleanUp();
  }
}

/** The arguments of a model's call as its author thinks of them: `messages` has the whole conversation. */
export async function agentArguments(args: ValueMap, context: ActionContext): Promise<ValueMap> {
  if (!context.toolbox) return args;
  const { past, added } = await readHistory(
    { prompt: text.safeParse(args.get('prompt')).data, messages: messages.safeParse(args.get('messages')).data },
    args,
    context,
  );
  return new Map([...args].filter(([name]) => name !== TURN_ARGUMENT)).set('messages', [...past, ...added]);
}

export interface Said {
  readonly reply: string;
  /** What a quality check makes of the reply. */
  readonly score: number;
  /** `args` is the text that the model writes. */
  readonly toolCalls?: readonly { readonly name: string; readonly args: string }[];
}

export async function agent(
  args: ValueMap,
  { reply, score, toolCalls }: Said,
  workspace: string,
  context: ActionContext,
): Promise<Value> {
  const answers = [reply, JSON.stringify({ score })];
  const ask = async (): Promise<string> => answers.shift() ?? '';
  const calls = toolCalls?.map(({ name, args }) => ({ type: 'function', function: { name, arguments: args } }));
  const chat = async () => {
    const message = fromPlain({ content: await ask(), tool_calls: calls }) as ValueMap;
    return { message, inputTokens: 0, outputTokens: 0 };
  };
  const backend = { hasFiles: false, ask, chat };
  const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-agent-'));
  try {
    const action = agentRun({ workspace, dataDir, backend, allowLinkLocal: false }, IDLE_WATCHDOG);
    return await resultOf(action, withoutFolder(args), context);
  } finally {
    fs.rmSync(dataDir, { recursive: true, force: true });
  }
}
