import type { Settings } from '@stepwell/workspace';
import type { Argument, Command, Option } from 'commander';
import type { Outcome } from '../exit.ts';

/** What follows `stepwell`, as it is typed in a shell, and what it is for. */
export type Example = readonly [line: string, purpose: string];

/** Does a command's work. It imports its code only now, so that `--help` loads none. */
export type Act = (settings: Settings, command: Command) => Promise<Outcome>;

export interface Declaration {
  /** Its name and arguments, such as `signal <run> <name> [json]`. */
  readonly usage: string;
  readonly description: string;
  readonly examples: readonly [Example, ...Example[]];
  /** A last argument, where `usage` cannot say enough of it. */
  readonly argument?: Argument;
  readonly options?: readonly Option[];
  readonly subcommands?: readonly Declaration[];
  /** Absent where only its subcommands do something. */
  readonly act?: Act;
}

/** Commands that `--help` lists together. */
export interface Group {
  readonly title: string;
  readonly commands: readonly Declaration[];
}
