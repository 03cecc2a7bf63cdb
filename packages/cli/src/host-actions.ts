import { inspect } from 'node:util';
import { blameStray } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';
import { EXIT, exit, isExitMeant, tellNext } from './exit.ts';
import { again } from './output/command-line.ts';
import { divertOutput, say } from './output/terminal.ts';

let isHosting = false;

/**
 * Readies this process to run users' actions, whose output, stray errors and exits become its own.
 * `restart` is the command that goes on after one of them has ended it; by default, this one.
 */
export function hostActions({ registry: { vault } }: Workspace, restart = again()): void {
  if (isHosting) return;
  isHosting = true;
  const ending = { code: EXIT.failed, next: restart ? [`To go on: ${restart}`] : [] };
  divertOutput((write) => vault.filter(write));
  process.on('unhandledRejection', (reason) => {
    console.error(
      `A promise was rejected with nothing waiting for it; an action may lack an "await": ${inspect(reason)}`,
    );
  });
  process.on('uncaughtException', (error) => {
    if (blameStray(error))
      return console.error(`An error that nothing caught ends the attempt that it came from: ${inspect(error)}`);
    console.error(
      `An error that nothing caught ends this process; its unfinished steps will run again: ${inspect(error)}`,
    );
    exit(tellNext(ending));
  });
  process.on('exit', () => {
    if (isExitMeant()) return;
    say('An action ended this process; its unfinished steps will run again.');
    process.exitCode = tellNext(ending);
  });
}
