const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ns|us|µs|ms|s|m|h|d)\s*/y;

/** A hundred years: far inside what a date can hold, so that adding one to the clock is always safe. */
export const MAX_DURATION_MS = 36_500 * 86_400_000;

/** Reads `500ms`, `30s`, `1h30m`, `2d` or a number of seconds. Anything else is undefined, never zero. */
export function parseDurationMs(written: string | number): number | undefined {
  const text = String(written).trim();
  const ms = /^\d+(\.\d+)?(e-\d+)?$/.test(text) ? Number(text) * 1000 : sumParts(text);
  return ms === undefined || ms > MAX_DURATION_MS ? undefined : Math.ceil(Number(ms.toFixed(6)));
}

function sumParts(text: string): number | undefined {
  let ms = 0;
  PART.lastIndex = 0;
  for (let part = PART.exec(text); part; part = PART.exec(text)) {
    ms += Number(part[1]) * (UNIT_MS[part[2] ?? ''] ?? (part[2] === 'ns' ? 1e-6 : 1e-3));
    if (PART.lastIndex === text.length) return ms;
  }
  return undefined;
}

/** The two largest units, as in `1h30m` or `2.5s`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 60_000) return `${Math.round(ms / 100) / 10}s`;
  const units = Object.entries(UNIT_MS).reverse();
  const at = units.findIndex(([, size]) => ms >= size);
  const [[large, largeMs], [small, smallMs]] = units.slice(at) as [[string, number], [string, number]];
  const rest = Math.floor((ms % largeMs) / smallMs);
  return `${Math.floor(ms / largeMs)}${large}${rest ? `${rest}${small}` : ''}`;
}
