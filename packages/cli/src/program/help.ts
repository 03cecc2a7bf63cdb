import type { Command } from 'commander';
import { hasColours, paint } from '../output/terminal.ts';
import type { Example } from './declaration.ts';

const title = (text: string): string => paint('bold', text, process.stdout);

/** For the root, whose commands inherit it. */
export function styleHelp(program: Command): Command {
  return program
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: title,
      subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(/ \[(options|command)\]/g, ''),
    })
    .configureOutput({
      getOutHasColors: () => hasColours(process.stdout),
      getErrHasColors: () => hasColours(process.stderr),
    });
}

/** Each purpose is a comment, so that the lines can be pasted together. */
export function listExamples(heading: string, examples: readonly Example[]): string {
  return `\n${title(heading)}\n${examples.map(([line, purpose]) => `  # ${purpose}\n  stepwell ${line}`).join('\n\n')}`;
}
