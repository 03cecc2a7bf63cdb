import { LRUCache } from 'lru-cache';
import { Masker } from './masker.ts';
import { MaskingStream } from './stream.ts';
import type { Tokens } from './tokens.ts';

const MAX_MASKERS = 100;
const QUIET_MS = 500;

/** Every secret that this process has handled, so that its own output can be masked too. */
export class Vault {
  readonly #maskers = new LRUCache<string, Masker>({ max: MAX_MASKERS });

  readonly #resultMaskers = new LRUCache<string, Masker>({ max: MAX_MASKERS });

  constructor(readonly tokens: Tokens) {}

  masker(secrets: readonly string[]): Masker {
    const key = JSON.stringify(secrets);
    const masker = this.#maskers.get(key) ?? new Masker(secrets);
    this.#maskers.set(key, masker);
    return masker;
  }

  resultMasker(given: readonly string[], others: readonly string[]): Masker {
    const key = JSON.stringify([given, others]);
    const masker = this.#resultMaskers.get(key) ?? new Masker(given, { others });
    this.#resultMaskers.set(key, masker);
    return masker;
  }

  mask(text: string): string {
    return [...this.#maskers.values()].reduce((masked, masker) => masker.text(masked), text);
  }

  /** Gives a function that masks what is written to it, across writes that follow each other closely. */
  filter(write: (text: string) => void): (text: string) => void {
    let streams: MaskingStream[] = [];
    const flush = (): void => {
      write(streams.reduce((text, stream) => stream.push(text) + stream.end(), ''));
      streams = [];
    };
    const quiet = setTimeout(flush, QUIET_MS).unref();
    process.on('exit', flush);
    return (text) => {
      for (const masker of this.#maskers.values()) {
        if (!streams.some((stream) => stream.masker === masker)) streams.push(new MaskingStream(masker));
      }
      write(streams.reduce((masked, stream) => stream.push(masked), text));
      quiet.refresh();
    };
  }
}
