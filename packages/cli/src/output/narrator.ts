import type { AttemptView, LogView, RunView, Updates } from '@stepwell/contract';
import { shorten } from '@stepwell/expressions';
import { formatDuration } from '@stepwell/language';
import { commandFor } from './command-line.ts';
import { Pace, type Speed } from './pace.ts';
import { describeProgress, type Progress, progressLine } from './progress.ts';
import { isLive, paint, type Style, say, setStatus, withoutColours } from './terminal.ts';
import { describeStep, elapsed } from './words.ts';

/** Further failures of fan-out items are only counted. */
const MAX_ITEM_LINES = 20;
/** The pause between plain lines of progress doubles, so that a long run does not fill a log. */
const PLAIN_PAUSE_MS = { first: 2000, longest: 30_000 };

type Paced = readonly [Progress, Speed | undefined];

const MARKS: Record<AttemptView['status'], [mark: string, Style]> = {
  completed: ['✓', 'green'],
  failed: ['✗', 'red'],
  retried: ['↻', 'yellow'],
  interrupted: ['↻', 'yellow'],
  cancelled: ['-', 'dim'],
  skipped: ['-', 'dim'],
};

/** Tells how a run is going, on stderr: live on a terminal, and as plain lines elsewhere. */
export class Narrator {
  #itemLines = 0;
  #paces = new Map<string, Pace>();
  #plain = { counts: '', at: performance.now(), pauseMs: PLAIN_PAUSE_MS.first };

  tell({ run, attempts, logs }: Updates): void {
    for (const entry of [...attempts, ...logs].sort((a, b) => a.entry - b.entry)) {
      if ('message' in entry) this.#log(entry);
      else this.#attempt(entry, run);
    }
    const paced = this.#pace(run);
    if (run.finishedAt) setStatus([]);
    else if (!isLive) this.#plainProgress(paced);
    else {
      const lines = paced.map(([part, speed]) => progressLine(part, speed, process.stderr.columns || 80));
      setStatus([...lines, paint('dim', summary(run))]);
    }
  }

  #pace({ progress }: RunView): Paced[] {
    this.#paces = new Map(progress.map(({ path }) => [path, this.#paces.get(path) ?? new Pace()]));
    return progress.map((part) => [part, this.#paces.get(part.path)?.note(part, performance.now())]);
  }

  #log(line: LogView): void {
    if (line.level === 'debug') return;
    say(
      `${describeStep(line)}: ${line.level === 'info' ? '' : `${line.level}: `}${withoutColours(line.message)}`,
      paint('dim', '·'),
    );
  }

  #attempt(attempt: AttemptView, run: RunView): void {
    const { status, error, item, durationMs } = attempt;
    if (item !== null && ++this.#itemLines > MAX_ITEM_LINES) {
      if (this.#itemLines === MAX_ITEM_LINES + 1)
        say(`Further items' failures are listed by ${commandFor('items', run.id)}`, '…');
      return;
    }
    const message = shorten(error?.message ?? '', 300);
    const outcome = {
      completed: formatDuration(durationMs),
      failed: message,
      retried: `attempt ${attempt.attempt} failed and will be retried: ${message}`,
      interrupted: 'was cut off, and runs again',
      cancelled: 'cancelled',
      skipped: 'skipped',
    }[status];
    const [mark, style] = MARKS[status];
    say(`${describeStep(attempt)}  ${outcome}`, paint(style, mark));
  }

  #plainProgress(paced: readonly Paced[]): void {
    const { at, pauseMs, counts: told } = this.#plain;
    const counts = paced.map(([{ path, done }]) => `${path} ${done}`).join();
    if (counts === '' || counts === told || performance.now() - at < pauseMs) return;
    this.#plain = { counts, at: performance.now(), pauseMs: Math.min(2 * pauseMs, PLAIN_PAUSE_MS.longest) };
    say(paced.map(([part, speed]) => `${part.path}: ${describeProgress(part, speed)}`).join('; '), '…');
  }
}

function summary({ status, isCancelling, startedAt, createdAt }: RunView): string {
  return `${isCancelling ? 'cancelling' : status} · ${elapsed(startedAt ?? createdAt, null)}`;
}
