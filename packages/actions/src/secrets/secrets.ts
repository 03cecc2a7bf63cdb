import type { Program } from '@stepwell/language';
import { ActionError } from '../action.ts';
import { Masker } from './masker.ts';
import { MaskingStream } from './stream.ts';

/** Deplite's agent keeps a secret under this prefix. */
export const AGENT_PREFIX = 'DEPLITE_SECRET_';
const MAX_MASKERS = 100;
const QUIET_MS = 500;

/** Every secret that this process has handled, so that its own output can be masked too. */
export class Vault {
  readonly #maskers = new Map<string, Masker>();

  masker(secrets: readonly string[]): Masker {
    const key = JSON.stringify(secrets);
    const masker = this.#maskers.get(key) ?? new Masker(secrets);
    this.#maskers.delete(key);
    this.#maskers.set(key, masker);
    for (const oldest of this.#maskers.keys()) if (this.#maskers.size > MAX_MASKERS) this.#maskers.delete(oldest);
    return masker;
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

/** One attempt's view of its workflow's secrets, which are read from the worker's environment. */
export class Secrets {
  masker: Masker;
  readonly #values: string[];

  constructor(
    readonly program: Pick<Program, 'secrets' | 'maskedInputs'>,
    private readonly vault: Vault,
  ) {
    this.#values = program.secrets.flatMap(({ name }) =>
      [process.env[name] || [], process.env[AGENT_PREFIX + name] || []].flat(),
    );
    this.masker = vault.masker(this.#values);
  }

  find(name: string): string | undefined {
    return process.env[name] || process.env[AGENT_PREFIX + name] || undefined;
  }

  read(name: string): string {
    const value = this.find(name);
    if (value !== undefined) return value;
    throw new ActionError({
      code: 'missing_secret',
      message: `the secret ${name} is not set in this worker's environment`,
      isPermanent: true,
    });
  }

  alsoMask(values: readonly string[]): void {
    this.#values.push(...values.filter((value) => value !== '' && !this.#values.includes(value)));
    this.masker = this.vault.masker(this.#values);
  }
}
