import type { Program } from '@stepwell/language';
import { ActionError } from '../action.ts';
import { Masker } from './masker.ts';

/** Deplite's agent keeps a secret under this prefix. */
export const AGENT_PREFIX = 'DEPLITE_SECRET_';
const MAX_MASKERS = 100;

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

  mask(text: string): string {
    return [...this.#maskers.values()].reduce((masked, masker) => masker.text(masked), text);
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
