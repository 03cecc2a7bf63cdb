import type { Question } from './question.ts';

interface CommandLine {
  readonly words: string[];
  readonly stdin?: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** `readVersion` gives what the command prints for `--version`. */
type Describe = (
  question: Question,
  skipsChecks: boolean,
  readVersion: () => Promise<string>,
) => CommandLine | Promise<CommandLine>;

/** A value shares one word with its flag, so that no value can be taken for a flag. */
const modelFlag = (model: string | undefined): string[] => (model ? [`--model=${model}`] : []);

const claude: Describe = ({ prompt, model, project }, skipsChecks) => ({
  words: [
    '--print',
    `--add-dir=${project}`,
    // The mode acceptEdits would open the project to edits as well.
    skipsChecks ? '--dangerously-skip-permissions' : '--allowedTools=Edit(./**)',
    ...modelFlag(model),
  ],
  stdin: prompt,
});

/** Its sandbox reads everywhere; `--add-dir` would make the project writable. */
const codex: Describe = ({ prompt, model }, skipsChecks) => ({
  words: [
    'exec',
    '--skip-git-repo-check',
    skipsChecks ? '--dangerously-bypass-approvals-and-sandbox' : '--sandbox=workspace-write',
    ...modelFlag(model),
    '-',
  ],
  stdin: prompt,
});

/**
 * From version 2 it hands its work to a shared service, which outlives the step and has another step's environment.
 * `--standalone` prevents that, and version 1 refuses the flag. Only version 1 must be allowed to read the project.
 */
const opencode: Describe = async ({ prompt, model, project }, skipsChecks, readVersion) => {
  const hasService = !/^\D*[01]\./.test(await readVersion());
  return {
    words: ['run', ...(hasService ? ['--standalone'] : []), ...(skipsChecks ? ['--auto'] : []), ...modelFlag(model)],
    stdin: prompt,
    env: {
      OPENCODE_PERMISSION:
        process.env.OPENCODE_PERMISSION ?? JSON.stringify({ external_directory: { [`${project}/*`]: 'allow' } }),
    },
  };
};

/** It takes its prompt only as an argument, and by itself gives up after five minutes. */
const agy: Describe = ({ prompt, model, project }, skipsChecks) => ({
  words: [
    `--add-dir=${project}`,
    '--print-timeout=24h',
    ...(skipsChecks ? ['--dangerously-skip-permissions'] : []),
    ...modelFlag(model),
    `--print=${prompt}`,
  ],
});

/** Cursor's. It does not start in a folder that it has not been told to trust, and this one is new and empty. */
const agent: Describe = ({ prompt, model }, skipsChecks) => ({
  words: ['--print', '--trust', ...(skipsChecks ? ['--force'] : []), ...modelFlag(model)],
  stdin: prompt,
});

/** How each agent's own command is asked one question, with nobody at a terminal. */
export const AGENT_COMMANDS: ReadonlyMap<string, Describe> = new Map(
  Object.entries({ claude, codex, opencode, agy, agent }),
);
