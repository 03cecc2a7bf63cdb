import { say, setStatus } from './output/terminal.ts';

export const EXIT = { completed: 0, failed: 1, usage: 2, rejected: 3, waiting: 4, interrupted: 130 } as const;

export interface Ending {
  readonly code: number;
  /** Its last lines, each of the form `What for: stepwell …`. */
  readonly next: readonly string[];
  /** The user has pressed Ctrl-C. */
  readonly isInterrupted?: boolean;
}

/** How a command went. A bare exit code leaves what to type next to `failure.ts`. */
export type Outcome = number | Ending;

/** Says what to type next, and gives the exit code. */
export function tellNext({ code, next }: Ending): number {
  setStatus([]);
  for (const line of next) say(line);
  return code;
}

let isMeant = false;

/** The one way in which Stepwell itself ends the process. */
export function exit(code: number): never {
  isMeant = true;
  process.exit(code);
}

export function isExitMeant(): boolean {
  return isMeant;
}
