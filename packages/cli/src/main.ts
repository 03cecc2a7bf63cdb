#!/usr/bin/env node
import { CommanderError } from 'commander';
import { exitCodeOf } from './errors.ts';
import { EXIT, exit } from './exit.ts';
import { print, say, setStatus } from './output/terminal.ts';
import { createProgram } from './program/index.ts';
import { takeSettings } from './settings.ts';

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.completed : EXIT.usage;
  setStatus([]);
  const code = exitCodeOf(error);
  say((code === undefined ? (error as Error).stack : (error as Error).message) ?? String(error));
  return code ?? EXIT.failed;
}

// A reader that has left, as `head` does, is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

let exitCode: number = EXIT.completed;
try {
  await createProgram(async (act, command) => {
    exitCode = await act(await takeSettings(command), command);
  }).parseAsync();
} catch (error) {
  exitCode = explain(error);
}
await Promise.all([print(''), new Promise((resolve) => process.stderr.write('', resolve))]);
// A user's action may have left a timer or a socket open.
exit(exitCode);
