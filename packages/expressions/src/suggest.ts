import { distance } from 'fastest-levenshtein';

const fold = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');
const letters = (name: string): string => [...name].sort().join('');

/** The known name that `typed` is most likely a slip for. */
export function closest(typed: string, known: Iterable<string>): string | undefined {
  const wanted = fold(typed);
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(wanted.length / 3)) + 1;
  for (const name of known) {
    const candidate = fold(name);
    if (Math.abs(candidate.length - wanted.length) >= bestDistance) continue;
    const edits = distance(wanted, candidate);
    // Two swapped letters are one slip, though they take two edits.
    const slips = edits === 2 && letters(wanted) === letters(candidate) ? 1 : edits;
    if (slips < bestDistance && slips < wanted.length) [best, bestDistance] = [name, slips];
  }
  return best;
}

/** The closest name, as a question to the user. */
export function suggest(typed: string, known: Iterable<string>): string | undefined {
  const best = closest(typed, known);
  return best === undefined ? undefined : `did you mean "${best}"?`;
}

/** Adds a suggestion to a message, where there is one. */
export function withSuggestion(message: string, typed: string, known: Iterable<string>): string {
  const hint = suggest(typed, known);
  return hint ? `${message}; ${hint}` : message;
}
