import { setTimeout as sleep } from 'node:timers/promises';

const WATCH_MS = 1000;

/** Gives the list of tools as JSON. */
export type ReadTools = () => Promise<string | undefined>;

/**
 * Resolves after a first reading, and from then on calls `tell` whenever the tools change. A reading that fails, or gives
 * nothing, changes nothing.
 */
export async function watchTools(read: ReadTools, tell: () => void, signal: AbortSignal): Promise<void> {
  const look = (): Promise<string | undefined> => read().catch(() => undefined);
  const watch = async (known: string | undefined): Promise<void> => {
    while (await sleep(WATCH_MS, true, { signal }).catch(() => false)) {
      const tools = (await look()) ?? known;
      if (tools !== known) tell();
      known = tools;
    }
  };
  void watch(await look());
}
