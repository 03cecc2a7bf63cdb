import type { Passage } from '@stepwell/store';

const PASSAGE_LENGTH = 4000;
/** Where a passage must end within a word, the next repeats this much. */
const OVERLAP = 32;
const MAX_WORD_LENGTH = 200;
const SUMMARY = { before: 60, length: 240 };

const WORD = /[\p{L}\p{N}\p{M}]+/gu;
/** These scripts have no spaces between words, or join particles to them. Each letter is indexed, and found in sequence. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}]\p{M}*/gu;

/** Postgres takes neither NUL nor half a character as text. */
export const storable = (text: string): string => text.toWellFormed().replaceAll('\0', ' ');

/** Without case and accents. Postgres's own idea of these depends on the database's locale. */
function fold(text: string): string {
  const bare = text.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
  return bare.toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize('NFC');
}

/** A text's words, with nothing that Postgres's parser could take for a tag, an address or an operator. */
export function termsOf(text: string): string[] {
  return (fold(text).match(WORD) ?? []).map((word) =>
    word
      .replace(UNSPACED, ' $& ')
      .split(' ')
      .flatMap((part) => part.slice(0, MAX_WORD_LENGTH).toWellFormed() || [])
      .join(' '),
  );
}

export function* passagesOf(title: string, text: string): Generator<Passage> {
  const passage = (number: number, part: string): Passage => ({
    number,
    text: storable(part),
    words: termsOf(part).join(' '),
  });
  yield passage(0, title);
  for (let [start, number] = [0, 1]; start < text.length; number += 1) {
    const from = start + PASSAGE_LENGTH;
    const gap = from >= text.length ? 0 : text.slice(from, from + MAX_WORD_LENGTH).search(/[\s\p{P}]|$/u);
    yield passage(number, text.slice(start, from + gap));
    start = from + gap - (gap === MAX_WORD_LENGTH ? OVERLAP : 0);
  }
}

/** Plain text from around the first of the terms, or failing that a word that begins like one. */
export function summaryOf(passage: string, terms: readonly string[]): string {
  const text = passage.replace(/\s+/g, ' ').trim();
  const words = Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({ word: fold(word), index }));
  const find = (part: string): number | undefined => {
    const found = words.find(({ word }) => word.includes(part));
    return found && found.index + found.word.indexOf(part);
  };
  const longestFirst = terms.map((term) => term.replaceAll(' ', '')).sort((a, b) => b.length - a.length);
  let at: number | undefined;
  for (const part of [...longestFirst, ...longestFirst.map((term) => term.slice(0, 4))]) at ??= find(part);

  const earliest = Math.max((at ?? 0) - SUMMARY.before, 0);
  const start = earliest && earliest + text.slice(earliest, at).indexOf(' ') + 1;
  const end = start + SUMMARY.length;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).replace(/\p{Cs}/gu, '')}${end < text.length ? '…' : ''}`;
}
