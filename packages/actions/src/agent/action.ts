import fs from 'node:fs';
import { readReplyFields, type Value, type ValueMap, withoutWholeFloats } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ActionContext, type ArgumentsOf, atLoad, builtIn } from '../action.ts';
import { ActionError, invalidArguments } from '../errors.ts';
import { stepUuid } from '../ids.ts';
import { isFolder, resolvePath } from '../paths.ts';
import { flag, line, means, optional, text, texts } from '../schemas.ts';
import type { Watchdog } from '../shell/watchdog.ts';
import { type BackendOptions, chooseBackend } from './backend.ts';
import { takeTurn } from './conversation.ts';
import { folderOf, listFiles, makeFresh } from './folder.ts';
import { messages } from './history.ts';
import { instructionsOf, wrapPrompt } from './prompt.ts';
import { checkQuality, qualityCheck } from './quality.ts';
import { readSkills } from './skills.ts';

export interface AgentOptions extends BackendOptions {
  readonly workspace: string;
  readonly dataDir: string;
}

const SHAPE = {
  prompt: means(
    'The task, which is required without `messages`. Outside a conversation, a few lines about the step, its role and its folders go before it',
    text.optional().describe('text'),
  ),
  messages: means('The [conversation](#conversations) so far. `prompt` is added to its end', optional(messages)),
  system: means("Instructions that go before a conversation's messages", optional(text)),
  maxTurns: means(
    'How often a step with [`tools`](#tools) may call the model. Default: 10',
    optional(z.int().min(1).max(500).describe('a whole number from 1 to 500')),
  ),
  agent: means(
    '`claude` (default), `codex`, `opencode`, `agy` or `agent`; with your own command or an API, any name',
    optional(line),
  ),
  role: means('What the prompt calls the agent. Default: `coder`', optional(line)),
  model: means("Default: the backend's", optional(line)),
  fields: means('The fields that the reply must have', optional(texts)),
  skills: means(
    'Names, whose text is added from `skills/NAME.md` or `skills/NAME/SKILL.md`. A missing one is a warning',
    optional(texts),
  ),
  step: means('What the prompt calls the step; it also names the folder. Default: `agent`', optional(line)),
  folder: means('The project, which the agent may read. Default: the workspace', optional(line)),
  trusted: means(
    'If false, no command starts but `opencode`, which then keeps its checks. A model API is allowed',
    optional(flag),
  ),
  token: means('Given to a command as `STEPWELL_AGENT_TOKEN`, and masked', optional(line)),
  qualityCheck: means('Scores the reply', optional(qualityCheck)),
  keepsNumerals: means('Keeps `2.0` in `data` apart from `2`', optional(flag)),
};

export function agentRun(options: AgentOptions, watchdog: Watchdog): Action {
  const action = builtIn('Asks a coding agent or a model', SHAPE, async (args, context, given) => ({
    kind: 'result',
    value: await runAgent(args, given, options, watchdog, context),
  }));
  return atLoad(action, { prompt: { requiredWithout: 'messages' } });
}

async function runAgent(
  args: ArgumentsOf<typeof SHAPE>,
  given: ValueMap,
  options: AgentOptions,
  watchdog: Watchdog,
  context: ActionContext,
): Promise<Value> {
  const { model, token, agent = 'claude', role = 'coder', step = 'agent', fields = [] } = args;
  context.secrets.alsoMask([token ?? '']);
  // A history that is still null, as at the start of a chat, makes a conversation too.
  const isConversation = context.toolbox !== undefined || given.has('messages') || given.has('system');
  if (!isConversation && args.prompt === undefined) throw invalidArguments('"prompt" must be text');
  const backend = chooseBackend({ agent, trusted: args.trusted ?? true, isConversation }, options, watchdog, context);
  const project = resolvePath(options.workspace, args.folder ?? '');
  if (!isFolder(project)) {
    throw invalidArguments(`"folder" must be a folder, and there is none at ${project}`);
  }
  const skills = readSkills(args.skills ?? [], options.workspace, context);
  if (isConversation) context.secrets.maskKey(options.agentApiKey);
  const turn =
    isConversation && backend.chat
      ? await takeTurn({ ...args, instructions: instructionsOf(args, skills) }, given, backend.chat, context)
      : undefined;
  if (turn && 'request' in turn) return turn.request;

  const cwd = folderOf(options.dataDir, step, context);
  await makeFresh(cwd);
  const question = { prompt: turn?.task ?? args.prompt ?? '', model, role, step, token, cwd, project };
  const wrapped = wrapPrompt(question, { hasFiles: backend.hasFiles, skills, fields });
  const reply = (turn?.reply ?? (await backend.ask({ ...question, prompt: wrapped }))).trim();
  if (reply === '') throw new ActionError({ code: 'empty_reply', message: "the agent's reply is empty" });
  const replyFile = `${cwd}.md`;
  await fs.promises.writeFile(replyFile, context.secrets.results.text(reply), { mode: 0o600 });

  const data: ValueMap = readReplyFields(reply, context.limits) ?? new Map();
  const missing = fields.filter((field) => !data.has(field));
  if (missing.length > 0) {
    context.log(`the reply lacks them, or is not valid YAML where they stand; it is in ${replyFile}`);
    const code = 'structured_output_missing';
    throw new ActionError({ code, message: `${code}: ${missing.join(', ')}` });
  }
  const files = await listFiles(cwd);
  if (args.qualityCheck) {
    // A reply cannot score itself, even where the check breaks.
    for (const key of ['quality_score', 'quality_feedback']) data.delete(key);
    const verdict = await checkQuality(args.qualityCheck, { question, reply, backend }, context);
    if (verdict) data.set('quality_score', verdict.score).set('quality_feedback', verdict.feedback);
  }
  const result = {
    text: reply,
    data: args.keepsNumerals ? data : withoutWholeFloats(data),
    files,
    id: stepUuid(context, 'agent'),
    agent,
    role,
    path: replyFile,
  };
  return new Map([...Object.entries(result), ...(turn?.record ?? [])]);
}
