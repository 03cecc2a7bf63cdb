import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` gives something truthy, and gives that. The deadline only keeps a broken test from hanging. */
export async function until(check, what = String(check), deadlineMs = 90_000) {
  for (const end = Date.now() + deadlineMs; Date.now() < end; await sleep(40)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`gave up waiting until ${what}`);
}
