import type { Settings } from '@stepwell/workspace';
import { newAsker } from '../connection/asker.ts';
import { visitRun } from '../connection/visit.ts';
import { EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';

/** Long enough for the run's actions to stop, but not for a slow `finally`. */
const PATIENCE_MS = 3000;

export async function cancel(settings: Settings, id: string): Promise<number> {
  return visitRun(settings, id, async (stay) => {
    const before = await stay.client.run(id);
    if (before.finishedAt) {
      say(`Run ${id} had already ended: it is ${before.status}.`);
      return EXIT.completed;
    }
    await stay.client.cancel(id, newAsker(settings));
    const run = await stay.client.run(id, stay.isAlone ? 0 : PATIENCE_MS);
    if (run.finishedAt) say(`Run ${id} is ${run.status}.`);
    else if (stay.isAlone) say(`Run ${id} is cancelled once its "finally" steps have run: ${commandFor('resume', id)}`);
    else
      say(
        `Run ${id} is being cancelled: it ends when its running steps have stopped and its "finally" steps have run.`,
      );
    return EXIT.completed;
  });
}
