import { fromPlain } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { ActionError, permanentError } from '../errors.ts';
import type { HttpOptions } from '../http/actions.ts';
import { findOnPath } from '../paths.ts';
import { type Invocation, readProgram } from '../program.ts';
import type { Watchdog } from '../shell/watchdog.ts';
import { AGENT_COMMANDS } from './commands.ts';
import { replyIn } from './content.ts';
import type { Chat, Completion, Question } from './question.ts';

export interface BackendOptions extends HttpOptions {
  /** A shell command that stands for every agent: the prompt on stdin, the reply on stdout. */
  readonly agentCommand?: string;
  readonly agentApiUrl?: string;
  readonly agentApiKey?: string;
  readonly agentApiModel?: string;
  readonly agentSkipPermissions?: boolean;
  /** Answers in place of every agent, in a test. */
  readonly backend?: Backend;
}

export interface Backend {
  /** A model behind an API sees no folder. */
  readonly hasFiles: boolean;
  ask(question: Question): Promise<string>;
  /** Only a model API has this. */
  chat?(chat: Chat): Promise<Completion>;
}

export function chooseBackend(
  { agent, trusted, isConversation }: { agent: string; trusted: boolean; isConversation: boolean },
  options: BackendOptions,
  watchdog: Watchdog,
  context: ActionContext,
): Backend {
  const { agentCommand, agentApiUrl, backend } = options;
  if (backend) return backend;
  if (!agentCommand && agentApiUrl) {
    const chat = async (request: Chat) => (await import('./api.ts')).askApi(request, options, context);
    const ask = async ({ model, prompt }: Question): Promise<string> => {
      const { message } = await chat({ model, messages: [fromPlain({ role: 'user', content: prompt })] });
      return replyIn(message, context);
    };
    return { hasFiles: false, ask, chat };
  }
  if (isConversation) {
    const remedy = agentCommand
      ? 'this worker uses STEPWELL_AGENT_COMMAND, which takes only a prompt. Unset it, and set STEPWELL_AGENT_API_URL'
      : "an agent's command takes only a prompt. Set STEPWELL_AGENT_API_URL and STEPWELL_AGENT_API_MODEL on the worker";
    throw permanentError('no_agent', `"tools", "messages" and "system" need a model API, and ${remedy}`);
  }
  if (!trusted && agent !== 'opencode') {
    const message = `the step is not trusted, so it may use opencode or a model API, but may not start "${agent}"`;
    throw permanentError('untrusted_agent', message);
  }

  const skipsChecks = trusted && options.agentSkipPermissions === true;
  const invoke = agentCommand ? ownCommand(agentCommand) : knownCommand(agent, skipsChecks);
  return {
    hasFiles: true,
    async ask(question) {
      const env = {
        STEPWELL_AGENT_NAME: agent,
        STEPWELL_AGENT_ROLE: question.role,
        STEPWELL_AGENT_MODEL: question.model ?? '',
        STEPWELL_AGENT_STEP: question.step,
        STEPWELL_AGENT_FOLDER: question.project,
        STEPWELL_AGENT_TOKEN: question.token,
        // The name that a graph file's commands read.
        REVKA_AUTH_TOKEN: question.token,
      };
      const run: Run = (command) =>
        readProgram(
          { ...command, cwd: question.cwd, env: { ...env, ...command.env }, endsDescendants: true },
          watchdog,
          context,
        );
      return invoke(question, run);
    },
  };
}

type Run = (command: Omit<Invocation, 'cwd'>) => Promise<string>;
type Invoke = (question: Question, run: Run) => Promise<string>;

/** Without `pipefail`: a command such as `cat | head -1` need not read the whole prompt. */
function ownCommand(command: string): Invoke {
  return ({ prompt }, run) => run({ label: 'the agent command', argv: ['bash', '-c', command], stdin: prompt });
}

function knownCommand(agent: string, skipsChecks: boolean): Invoke {
  const describe = AGENT_COMMANDS.get(agent);
  const file = describe && findOnPath(agent);
  if (describe && file) {
    return async (question, run) => {
      const readVersion = () => run({ label: agent, argv: [file, '--version'] });
      const { words, ...rest } = await describe(question, skipsChecks, readVersion);
      return run({ label: agent, argv: [file, ...words], ...rest });
    };
  }
  const first = describe
    ? `install the "${agent}" command on the worker's PATH`
    : `name one of ${[...AGENT_COMMANDS.keys()].join(', ')}`;
  throw new ActionError({
    code: 'no_agent',
    message:
      `there is no agent "${agent}": ${first}, or set STEPWELL_AGENT_COMMAND to a shell command that reads a prompt ` +
      'and prints a reply, or set STEPWELL_AGENT_API_URL, STEPWELL_AGENT_API_KEY and STEPWELL_AGENT_API_MODEL for a model API',
    isPermanent: true,
  });
}
