import type { Parsed, RunWithValues } from '@stepwell/contract';
import { checkOptions, type Definition } from '@stepwell/engine';
import { encode, type Limits, withoutWholeFloats } from '@stepwell/expressions';
import { checkInputs, InputError } from '@stepwell/language';
import { scriptWorkflow, WorkspaceError } from '@stepwell/workspace';
import { requireUnlimited } from '../access/scope.ts';
import type { Context, Handlers } from '../context.ts';
import { badRequest, type Problem } from '../errors.ts';
import { answerRun } from '../runs/find.ts';
import { compileSource, findTool, findWorkflow } from '../workflows/catalog.ts';
import { postEvent } from './events.ts';
import { signalOrStart } from './signal.ts';
import { type Start, startAndAnswer, startRuns } from './start.ts';

type Written = Parsed<'workflows.startMany'>['runs'][number];

const toStart = (written: Written): Start => ({ ...written, inputs: written.inputs ?? written.args });

const start = (context: Context, definition: Definition, written: Written & { wait: number }): Promise<RunWithValues> =>
  startAndAnswer(context, definition, toStart(written), written.wait);

const faultOfRun = (at: number, detail: string): Problem => badRequest([{ field: `runs.${at}`, detail }]);

/** Says which run of a refused batch is at fault. */
function checkEach({ program }: Definition, starts: readonly Start[], limits: Limits): void {
  for (const [at, one] of starts.entries()) {
    try {
      checkOptions(program, one);
      checkInputs(program, one.inputs ?? new Map(), limits);
    } catch (error) {
      throw error instanceof InputError ? faultOfRun(at, error.message) : error;
    }
  }
}

function scriptAt(path: string): Definition {
  try {
    return scriptWorkflow(path);
  } catch (error) {
    throw error instanceof WorkspaceError ? new InputError(error.message) : error;
  }
}

export const STARTS = {
  'workflows.start': async (input, context) => start(context, await findWorkflow(context, input.workflow), input),
  async 'workflows.startSource'(input, context) {
    // A command starts even a published workflow by its text. `startRuns` holds it to its scope by the name.
    if (!context.caller.isCommand) requireUnlimited(context.scope, 'Giving workflow text');
    return start(context, await compileSource(context, input.source, input.file), input);
  },

  'tools.start': async (input, context) => start(context, await findTool(context, input.tool), input),
  'scripts.start': async (input, context) => start(context, scriptAt(input.path), input),

  async 'workflows.startMany'({ workflow, runs }, context) {
    const [definition, starts, ids] = [await findWorkflow(context, workflow), runs.map(toStart), new Set<string>()];
    const repeated = starts.findIndex(({ id }) => id !== undefined && ids.size === ids.add(id).size);
    if (repeated >= 0) throw faultOfRun(repeated, 'an earlier run of the batch has this id');
    const started = await startRuns(context, definition, starts).catch((error) => {
      if (error instanceof InputError) checkEach(definition, starts, context.engine.limits);
      throw error;
    });
    return { data: started.map(({ run }) => run) };
  },

  async 'workflows.signal'(
    { workflow, run, name, data = null, args, inputs = args ?? new Map(), ...options },
    context,
  ) {
    const signal = { id: run, name, payloadJson: encode(withoutWholeFloats(data)), inputs, ...options };
    const { id, isNew } = await signalOrStart(context, await findWorkflow(context, workflow), signal);
    if (!isNew) context.reply.status = 200;
    return answerRun(context, id);
  },

  async 'events.post'({ name, data = null }, context) {
    const { asker, reply } = context;
    if (!(await postEvent(context, name, encode(withoutWholeFloats(data))))) reply.status = 200;
    return { id: asker.id, name };
  },
} satisfies Handlers;
