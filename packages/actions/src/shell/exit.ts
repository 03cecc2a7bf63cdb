import { stripVTControlCharacters } from 'node:util';
import { shorten } from '@stepwell/expressions';

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** The message for a program that failed, with the last that it printed. `lastLine` must be masked already. */
export function describeExit(label: string, { code, signal }: Exit, lastLine: string): string {
  const said = shorten(stripVTControlCharacters(lastLine).trim(), 300);
  return `${label} ${code === null ? `was ended by ${signal}` : `exited with code ${code}`}${said && `: ${said}`}`;
}
