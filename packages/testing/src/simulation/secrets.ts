import { type Registry, Secrets, type SecretsOptions } from '@stepwell/actions';
import type { Program } from '@stepwell/language';
import type { Test } from '../file/schema.ts';

/** Secrets and variables that come from the test alone: none is read from this process, and no token is fetched. */
export class TestSecrets extends Secrets {
  override readonly program: Secrets['program'];
  readonly #variables: Map<string, string | null>;

  constructor(
    { secrets, maskedInputs }: Program,
    { env = {}, secrets: given = {} }: Test,
    { vault }: Registry,
    options: SecretsOptions,
  ) {
    super({ secrets: [] }, vault, options);
    this.program = { secrets: secrets.map(({ oauth2: _, ...secret }) => secret), maskedInputs };
    const madeUp = secrets.map(({ name }) => [name, `secret-${name}`] as const);
    this.#variables = new Map([...madeUp, ...Object.entries(env), ...Object.entries(given)]);
    for (const { name } of secrets) this.declare({ name, values: [this.find(name) ?? []].flat() });
  }

  override find(name: string): string | undefined {
    return this.#variables.get(name) || undefined;
  }

  override environment(): NodeJS.ProcessEnv {
    return Object.fromEntries([...this.#variables].flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
  }
}
