import { ActionError, type RunScript, timedOut, withTimeout } from '@stepwell/actions';
import type { Engine } from '@stepwell/engine';
import { encode, nameLimit, parseJson } from '@stepwell/expressions';
import { parseExact } from '@stepwell/sdk/json';
import { readActiveLayer } from '@stepwell/store';
import type { Workspace } from '@stepwell/workspace';
import { HOST_CALLS } from './api/index.ts';
import { execute } from './execution.ts';
import { MEMORY_MIB } from './heap-watch.ts';
import type { Host } from './host.ts';
import { readScript, type ScriptFile } from './script-file.ts';
import type { Job } from './thread/protocol.ts';
import { Threads } from './threads.ts';

/** A script in a workflow's folder keeps that folder's libraries through a switch. */
async function librariesOf({ path, folder }: ScriptFile, { db }: Engine): Promise<string[]> {
  const within = (name: string | null | undefined, ...parts: string[]): string[] =>
    name ? parts.map((part) => `workflows/${name}${part}`) : [];
  if (!/\.lua$/i.test(path)) return [...within(folder, '/lib'), 'lib', '.', ...within(folder, '')];
  return [...within(folder ?? (await readActiveLayer(db)), '/scripts', '/lib'), 'lib', 'scripts'];
}

/** What does the work of `script.run` on one worker. */
export function scriptRunner(engine: Engine, workspace: Workspace): RunScript {
  const threads = new Threads();
  const calls = Object.entries(HOST_CALLS).map(([name, { isAsync }]) => ({ name, isAsync }));

  return async (request, context) => {
    context.secrets.results.expectAny();
    const script = readScript(workspace.settings, request.path);
    const [inputJson, triggerJson] = [encode(request.input ?? new Map()), encode(request.trigger ?? new Map())];
    const [input, trigger] = [parseExact(inputJson), parseExact<Host['trigger']>(triggerJson)];
    const host: Host = { engine, workspace, context, script: script.path, input, trigger };
    const job: Job = {
      root: workspace.settings.workspace,
      path: script.path,
      source: script.source,
      libraries: await librariesOf(script, engine),
      inputJson,
      triggerJson,
      calls,
      memoryBytes: MEMORY_MIB * 2 ** 20,
      limit: { bytes: context.limits.valueBytes, words: nameLimit(context.limits, 'valueBytes') },
    };
    // A step's own timeout takes the place of the script's.
    const timeoutMs = context.timeoutMs === undefined ? script.timeoutMs : undefined;
    const expired = (): Error => timedOut(script.path, timeoutMs ?? 0);

    const { json = 'null', failure } = await threads.use(context.signal, (thread) =>
      withTimeout(context.signal, timeoutMs, expired, (signal) => execute(thread, job, host, signal)),
    );
    if (failure) throw new ActionError(failure);
    return parseJson(json);
  };
}
