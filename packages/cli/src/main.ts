#!/usr/bin/env node
import type { Command } from 'commander';
import { EXIT, exit, type Outcome, tellNext } from './exit.ts';
import { endingOf, explain } from './failure.ts';
import { print } from './output/terminal.ts';
import { createProgram } from './program/index.ts';
import { takeSettings } from './settings.ts';

// A reader that has left, as `head` does, is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

let outcome: Outcome = EXIT.completed;
const program = createProgram(async (act, command) => {
  outcome = await act(await takeSettings(command), command);
});

// Known before its arguments are parsed, so that a mistake in them leads to its own help.
let chosen = program;
const watch = (command: Command): void => {
  command.hook('preSubcommand', (_, subcommand) => {
    chosen = subcommand;
    watch(subcommand);
  });
};
watch(program);

const code = tellNext(
  await program.parseAsync().then(
    () => endingOf(outcome, chosen),
    (error) => explain(error, chosen),
  ),
);
await Promise.all([print(''), new Promise((resolve) => process.stderr.write('', resolve))]);
// A user's action may have left a timer or a socket open.
exit(code);
