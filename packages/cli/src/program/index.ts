import { Command } from 'commander';
import { version } from '../../../../package.json';
import { ACCESS } from './access.ts';
import { AUTHORING } from './authoring.ts';
import { DECIDING } from './deciding.ts';
import type { Act, Declaration, Example } from './declaration.ts';
import { listExamples, styleHelp } from './help.ts';
import { KEEPING } from './keeping.ts';
import { OPERATING } from './operating.ts';
import { READING } from './reading.ts';
import { RUNNING } from './running.ts';
import { SERVING } from './serving.ts';
import { STEERING } from './steering.ts';

const GROUPS = [AUTHORING, RUNNING, READING, DECIDING, OPERATING, STEERING, SERVING, ACCESS, KEEPING];

const FIRST_STEPS: readonly Example[] = [
  ['init', 'Make a first workspace in this folder'],
  ['run hello', 'Run the workflow that it comes with'],
  ['run --help', "See a command's options and examples"],
];

/** Is given the command that was chosen, once its arguments have been parsed. */
type Perform = (act: Act, command: Command) => Promise<void>;

/** The command line. It throws where commander would end the process. */
export function createProgram(perform: Perform): Command {
  const program = styleHelp(new Command('stepwell'))
    .description('Runs YAML workflows durably.')
    .version(version)
    .option('--workspace <folder>', 'where stepwell.yaml, workflows/ and actions/ are (default: the current folder)')
    .option('--data-dir <folder>', 'the embedded database (default: .stepwell in the workspace)')
    .addHelpText('after', listExamples('Start here:', FIRST_STEPS))
    .exitOverride();
  for (const { title, commands } of GROUPS) {
    program.commandsGroup(`${title}:`);
    for (const declaration of commands) declare(program, declaration, perform);
  }
  return program.commandsGroup('Learn more:').helpCommand('help [name]', "show a command's options and examples");
}

function declare(parent: Command, declaration: Declaration, perform: Perform): void {
  const { usage, description, examples, argument, options = [], subcommands = [], act } = declaration;
  const command = parent.command(usage).description(description);
  command.addHelpText('after', listExamples('Examples:', examples));
  if (argument) command.addArgument(argument);
  for (const option of options) command.addOption(option);
  for (const subcommand of subcommands) declare(command, subcommand, perform);
  if (act) command.action(() => perform(act, command));
}
