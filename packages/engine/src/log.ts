import { LRUCache } from 'lru-cache';

/** Where a process tells its operator what is going on. */
export type Log = (level: 'info' | 'warn' | 'error', message: string) => void;

const REPEAT_AFTER_MS = 30_000;

/** An outage fails every loop at every turn; this says each thing once in a while. */
export function withoutRepeats(log: Log): Log {
  const recent = new LRUCache<string, true>({ max: 100, ttl: REPEAT_AFTER_MS });
  return (level, message) => {
    if (level !== 'info' && recent.has(message)) return;
    recent.set(message, true);
    log(level, message);
  };
}
