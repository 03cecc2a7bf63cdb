// Sends the requests for selected runs, and tells what became of each run.
import type { ReactNode } from 'react';
import { isUnanswered } from '../transport.ts';
import type { Outcome } from '../ui/dialog.tsx';
import { Notice } from '../ui/layout.tsx';
import { RunLink } from '../ui/values.tsx';
import { plural } from '../words.ts';

const LANES = 3;

/** By the run's id: why it was refused, or null where it was done. */
export type Answers = Map<string, string | null>;

/** Leaves the browser connections for the rest of the page. After a failure it begins no more, and waits for those under way. */
export async function fewAtOnce<One>(all: readonly One[], work: (one: One) => Promise<void>): Promise<void> {
  const left = [...all];
  const lane = async (): Promise<void> => {
    try {
      while (left.length > 0) await work(left.shift() as One);
    } finally {
      left.length = 0;
    }
  };
  for (const ended of await Promise.allSettled(Array.from({ length: LANES }, lane)))
    if (ended.status === 'rejected') throw ended.reason;
}

/** The words of a refusal. A lost answer is none, and is thrown on, so that the dialog can be confirmed again. */
export function refusalIn(error: Error): string {
  if (isUnanswered(error)) throw error;
  return error.message;
}

export function Refusals({ of }: { of: readonly (readonly [id: string, why: string])[] }): ReactNode {
  return (
    <ul className="stack run-lines">
      {of.map(([id, why]) => (
        <li key={id}>
          <RunLink id={id} />: {why}
        </li>
      ))}
    </ul>
  );
}

export function outcomeOf(answers: Answers, done: string): Outcome {
  const refused = [...answers].flatMap(([id, why]) => (why === null ? [] : [[id, why] as const]));
  const summary = `${done} ${plural(answers.size - refused.length, 'run')}.`;
  if (refused.length === 0) return summary;
  return (
    <>
      <Notice tone="wait">
        {summary} {plural(refused.length, 'run')} {refused.length === 1 ? 'was' : 'were'} refused.
      </Notice>
      <section className="plan" aria-label="Refused" tabIndex={0}>
        <Refusals of={refused} />
      </section>
    </>
  );
}
