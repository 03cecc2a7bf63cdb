import { createInterface } from 'node:readline/promises';
import type { Reason } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import { isUsersMistake } from '../errors.ts';
import { readPayload } from '../options.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';

/** Empty where the user presses Ctrl-C or Ctrl-D. */
async function question(prompt: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const typed = await Promise.race([terminal.question(prompt).catch(() => ''), closed]);
  terminal.close();
  return typed.trim();
}

/** Asks the user what the run waits for, and records the answer. False where they leave it waiting. */
export async function ask(client: Client, { kind, run, step, subject = '', wantsText }: Reason): Promise<boolean> {
  const prompt = kind === 'signal' ? 'Its payload, as JSON' : wantsText ? 'Your answer' : 'Approve? yes or no';
  const typed = await question(`${prompt} (Enter leaves the run waiting): `);
  if (typed === '') return false;
  try {
    if (kind === 'signal') await client.json('runs.signal', { run, name: subject, payload: readPayload(typed) });
    else if (wantsText) await client.json('runs.approve', { run, step, feedback: typed });
    else if (/^(y|yes|n|no)$/i.test(typed))
      await client.json(/^y/i.test(typed) ? 'runs.approve' : 'runs.reject', { run, step });
  } catch (error) {
    if (!isUsersMistake(error)) throw error;
    say((error as Error).message);
  }
  return true;
}

export function howToAnswer({ kind, run, subject = '', wantsText }: Reason): string[] {
  if (wantsText) return [`To answer: ${commandFor('approve', run, '--feedback', 'TEXT')}`];
  if (kind === 'signal') return [`To send it, with or without a JSON payload: ${commandFor('signal', [run, subject])}`];
  return [`To refuse: ${commandFor('reject', run)}`, `To agree: ${commandFor('approve', run)}`];
}
