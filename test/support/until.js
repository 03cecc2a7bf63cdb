import { setTimeout as sleep } from 'node:timers/promises';

const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [40, 250];

/**
 * Polls until `check` gives something truthy, and gives that. The deadline only keeps a broken test from hanging.
 * A check that asks another process is made less often as the wait grows, since it takes time from what it waits for.
 */
export async function until(check, what = String(check), deadlineMs = 90_000) {
  for (const start = Date.now(); Date.now() < start + deadlineMs; ) {
    const answer = check();
    const result = await answer;
    if (result) return result;
    const pauseMs = answer instanceof Promise ? Math.min((Date.now() - start) / 8, LONGEST_PAUSE_MS) : 0;
    await sleep(Math.max(pauseMs, SHORTEST_PAUSE_MS));
  }
  throw new Error(`gave up waiting until ${what}`);
}
