// The examples in --help are real: a shell splits each, and the command line takes it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createProgram } from '../src/program/index.ts';

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-help-'));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

/** The name of the command that a line would run, or whose help it would print. */
async function chosenBy(line) {
  const script = `exec 3>&1; stepwell() { printf '%s\\0' "$@" >&3; }; ${line}`;
  const words = execFileSync('bash', ['-c', script], { cwd: scratch, encoding: 'utf8' }).split('\0').slice(0, -1);
  let chosen;
  const program = createProgram(async (_act, command) => (chosen = command));
  for (const command of withDescendants(program)) command.configureOutput({ writeOut: () => (chosen = command) });
  await program.parseAsync(words, { from: 'user' }).catch((error) => {
    if (error.exitCode !== 0) throw error;
  });
  return nameOf(chosen);
}

test.for(withDescendants(createProgram()).map((command) => [nameOf(command), command]))(
  '%s has examples of itself, and each parses',
  async ([name, command]) => {
    const lines = helpOf(command).match(/(?<=^ {2})stepwell .*/gm) ?? [];
    expect(lines).not.toEqual([]);
    for (const line of lines) expect(`${await chosenBy(line)} `, line).toMatch(new RegExp(`^${name} `));
  },
);

test('every command is in a group, and a newcomer is told where to start', () => {
  const help = helpOf(createProgram());
  expect(help).not.toContain('Commands:');
  expect(help).toMatch(/^Write workflows:\n {2}init \[name\] .*^Start here:\n[^\n]*\n {2}stepwell init$/ms);
});
