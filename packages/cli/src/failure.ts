// The one place where a failure becomes a message, an exit code, and the command to type next.
import { getSystemErrorMap, inspect } from 'node:util';
import { MayHaveBeenDone } from '@stepwell/sdk/errors';
import { type Command, CommanderError } from 'commander';
import { type ErrorKind, isUsersMistake, kindOf } from './errors.ts';
import { type Ending, EXIT, type Outcome } from './exit.ts';
import { again, commandFor, helpFor } from './output/command-line.ts';
import { say, setStatus } from './output/terminal.ts';

/** By command, where its argument names something that can be listed. */
const LISTED_BY: Readonly<Record<string, string>> = {
  bulk: 'bulk',
  entities: 'entities',
  operations: 'operations',
  queues: 'queues',
  switch: 'switch',
  token: 'token list',
};

const namesOf = (command: Command): string[] => (command.parent ? [...namesOf(command.parent), command.name()] : []);
const isAboutRuns = (command: Command): boolean => /^runs?$/.test(command.registeredArguments[0]?.name() ?? '');

function help(command: Command): string {
  return `${command.parent ? 'For its options and examples' : 'To list the commands'}: ${helpFor(namesOf(command))}`;
}

function retry(purpose: string): string | undefined {
  const line = again();
  return line && `${purpose}: ${line}`;
}

/** What to type after each kind of error, unless the error knows better. Where neither knows, it is the help. */
const USUAL_NEXT: Record<ErrorKind, (command: Command) => string | undefined> = {
  usage: () => undefined,
  absent(command) {
    const list = isAboutRuns(command) ? 'runs' : LISTED_BY[namesOf(command)[0] ?? ''];
    return list && `To list those that there are: ${commandFor(list)}`;
  },
  refused(command) {
    const [id] = isAboutRuns(command) ? command.args : [];
    return id && `To see how it stands: ${commandFor('show', id)}`;
  },
  unreachable: () => retry('Once it can be used') ?? `To see whether it can be used: ${commandFor('runs')}`,
  bug: () => retry('This is a fault in Stepwell. To try again'),
};

function messageOf(error: unknown): string {
  if (kindOf(error) === 'bug') return inspect(error);
  const { message, path, errno = 0 } = error as NodeJS.ErrnoException;
  const [, reason] = getSystemErrorMap().get(errno) ?? [];
  return path && reason ? `${path}: ${reason}` : message;
}

/** Commander has said what is wrong, or has printed the help that was asked for. */
function afterCommander({ code, exitCode }: CommanderError, command: Command): Ending {
  if (exitCode === 0) return { code: EXIT.completed, next: [] };
  const [first = ''] = command.args;
  const isFile = code === 'commander.unknownCommand' && /\.ya?ml$/i.test(first);
  if (isFile) return { code: EXIT.usage, next: [`To run it: ${commandFor('run', first)}`] };
  return { code: EXIT.usage, next: code === 'commander.help' ? [] : [help(command)] };
}

/** Says what went wrong in this command. Only a fault of Stepwell's own gets a stack trace. */
export function explain(error: unknown, command: Command): Ending {
  if (error instanceof CommanderError) return afterCommander(error, command);
  setStatus([]);
  say(messageOf(error));
  // A change that may have been made is to be looked for, and not made again.
  const kind = error instanceof MayHaveBeenDone ? 'absent' : kindOf(error);
  const next = (error as { next?: string }).next ?? USUAL_NEXT[kind](command) ?? help(command);
  return { code: isUsersMistake(error) ? EXIT.usage : EXIT.failed, next: [next] };
}

/** A command that gives a bare code other than 0 has listed the faults that it found. */
export function endingOf(outcome: Outcome, command: Command): Ending {
  const { code, next } = typeof outcome === 'number' ? { code: outcome, next: [] } : outcome;
  if (code === EXIT.completed || next.length > 0) return { code, next };
  return { code, next: [retry('Once that is put right') ?? help(command)] };
}
