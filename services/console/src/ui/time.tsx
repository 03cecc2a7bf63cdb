import type { ReactNode } from 'react';
import { useWatched, Watched } from '../watched.ts';
import { between, exactly, relative } from '../words.ts';

const seconds = new Watched(0);
setInterval(() => document.hidden || seconds.set(seconds.get() + 1), 1000);

/** The present time, which draws its component again each second. */
export function useNow(): number {
  useWatched(seconds);
  return Date.now();
}

/** A moment in the browser's time zone, and how far it is from now. */
export function Time({ at }: { at: string | null | undefined }): ReactNode {
  const now = useNow();
  return (
    at && (
      <time dateTime={at}>
        {exactly(new Date(at), new Date(now))} <span className="faint">({relative(Date.parse(at) - now)})</span>
      </time>
    )
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: string | null; to: string | null }): ReactNode {
  useNow();
  return between(from, to);
}

const MOMENT = /(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)/;

/** A sentence of the service's, with its times shown like all others. */
export function WithTimes({ text }: { text: string }): ReactNode {
  return text
    .split(MOMENT)
    .map((part, at) => (at % 2 === 1 && Date.parse(part) ? <Time key={String(at)} at={part} /> : part));
}
