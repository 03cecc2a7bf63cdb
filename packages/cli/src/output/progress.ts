import type { RunView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import stringWidth from 'string-width';
import type { Speed } from './pace.ts';
import { paint, printable } from './terminal.ts';

export type Progress = RunView['progress'][number];

const BAR = { most: 24, least: 8 };

function describeSpeed({ perSecond, leftMs }: Speed): [rate: string, left: string] {
  const [seconds, unit] = perSecond >= 1 ? [1, 's'] : perSecond >= 1 / 60 ? [60, 'min'] : [3600, 'h'];
  const rate = perSecond * seconds;
  return [
    `${rate < 10 ? Number(rate.toPrecision(2)) : formatCount(Math.round(rate))}/${unit}`,
    `${formatDuration(Math.max(1, Math.ceil(leftMs / 1000)) * 1000)} left`,
  ];
}

const join = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(', ');

/** From the fullest to the shortest. */
function wordings({ total, done, failed, running, batched = 0 }: Progress, speed?: Speed): [string, string, string] {
  const [rate, left] = speed ? describeSpeed(speed) : [];
  const failures = failed > 0 && `${formatCount(failed)} failed`;
  const fraction = `${formatCount(done)}/${formatCount(total)}`;
  const others = join(
    running - batched > 1 && `${formatCount(running - batched)} running`,
    batched > 0 && `${formatCount(batched)} in batches`,
  );
  return [
    join(`${formatCount(done)} of ${formatCount(total)} done`, failures, others, rate, left),
    join(fraction, failures, rate, left),
    join(fraction, failures, left),
  ];
}

export function describeProgress(progress: Progress, speed?: Speed): string {
  return wordings(progress, speed)[0];
}

/** One line of a terminal. In a narrow one the bar gives way first, then the longer words, and then the step's path. */
export function progressLine(progress: Progress, speed: Speed | undefined, columns: number): string {
  const [full, brief, least] = wordings(progress, speed);
  const path = printable(progress.path);
  const fits = (line: string): boolean => stringWidth(line) <= columns;
  const text = [`${path}  ${full}`, `${path}  ${brief}`, brief].find(fits) ?? least;
  const width = Math.min(BAR.most, columns - stringWidth(`${path}  ${full}`) - 1);
  if (width < BAR.least) return text;
  const filled = Math.floor((width * progress.done) / Math.max(progress.total, 1));
  return `${text} ${paint('cyan', '━'.repeat(filled))}${paint('dim', '─'.repeat(width - filled))}`;
}
