import { fillReferences, type Program, type Secret } from '@stepwell/language';
import { ActionError, permanentError } from '../errors.ts';
import { proxyCredentials } from '../http/proxy-variables.ts';
import { isTelling } from './forms.ts';
import type { Masker } from './masker.ts';
import { type Client, formEncode } from './oauth2.ts';
import { type Known, ResultMask } from './results.ts';
import type { Sealing } from './seals.ts';
import type { TokenSource } from './tokens.ts';
import type { Vault } from './vault.ts';

/** Deplite's agent keeps a secret under this prefix. */
export const AGENT_PREFIX = 'DEPLITE_SECRET_';

const findVariable = (name: string): string | undefined =>
  process.env[name] || process.env[AGENT_PREFIX + name] || undefined;

function missing(name: string): never {
  throw permanentError('missing_secret', `the secret ${name} is not set in this worker's environment`);
}

function clientOf(settings: NonNullable<Secret['oauth2']>, read: (name: string) => string): Client {
  const { tokenUrl, clientId, clientSecret, scope, audience } = settings;
  return {
    tokenUrl: fillReferences(tokenUrl, read),
    clientId: findVariable(clientId) ?? fillReferences(clientId, read),
    clientSecret: read(clientSecret),
    scope: scope && fillReferences(scope, read),
    audience: audience && fillReferences(audience, read),
  };
}

export interface SecretsOptions {
  readonly sealing?: Sealing;
  /** Adds a diagnostic to the attempt. */
  note?(message: string): void;
}

/** One attempt's view of its workflow's secrets, which are read from the worker's environment or fetched. */
export class Secrets {
  /** For logs and errors. */
  masker: Masker;
  readonly results: ResultMask;
  readonly sealing: Sealing | undefined;
  readonly #values: string[];
  readonly #declared: Known[] = [];
  readonly #tokens = new Map<string, { token: string; source: TokenSource; wasCached: boolean }>();
  /** The secrets that the step was given. A script can ask for one that no file lists. */
  readonly #asked = new Set<string>();
  readonly #noted = new Set<string>();

  constructor(
    readonly program: Pick<Program, 'secrets' | 'maskedInputs'>,
    private readonly vault: Vault,
    private readonly options: SecretsOptions = {},
  ) {
    for (const { name, oauth2 } of program.secrets) {
      this.#declared.push({ name, values: [process.env[name] || [], process.env[AGENT_PREFIX + name] || []].flat() });
      const client = oauth2 && clientOf(oauth2, (variable) => findVariable(variable) ?? '');
      if (!client?.clientSecret) continue;
      const { clientSecret } = client;
      this.#declared.push(
        { values: [clientSecret, formEncode(clientSecret)] },
        { name, values: vault.tokens.of(client).issued },
      );
    }
    // Commands inherit the proxy's URL, and a proxy's error page may quote the request.
    const credentials = proxyCredentials();
    if (credentials.length > 0) this.#declared.push({ values: credentials });
    this.#values = this.#declared.flatMap(({ values }) => values);
    this.masker = vault.masker(this.#values);
    this.sealing = options.sealing;
    this.results = new ResultMask(
      () => this.#declared,
      vault,
      this.sealing,
      (message) => this.noteOnce(message),
    );
  }

  protected declare(secret: Known): void {
    this.#declared.push(secret);
    this.maskInLogs(secret.values);
  }

  names(): string[] {
    return [...new Set([...this.program.secrets.map(({ name }) => name), ...this.#asked])];
  }

  /** The step has this secret, so its result may hold it. */
  give(name: string): void {
    const values = [this.find(name) ?? [], this.#tokens.get(name)?.source.issued ?? []].flat();
    this.#asked.add(name);
    this.results.give({ name, values });
    this.maskInLogs(values);
  }

  noteOnce(message: string): void {
    if (this.#noted.size < this.#noted.add(message).size) this.options.note?.(message);
  }

  /** A token is found only once it has been fetched. */
  find(name: string): string | undefined {
    const isToken = this.program.secrets.some((secret) => secret.name === name && secret.oauth2);
    return isToken ? this.#tokens.get(name)?.token : findVariable(name);
  }

  read(name: string): string {
    return this.find(name) ?? missing(name);
  }

  /** The worker's environment, with the tokens that have been fetched. */
  environment(): NodeJS.ProcessEnv {
    return { ...process.env, ...Object.fromEntries(Array.from(this.#tokens, ([name, { token }]) => [name, token])) };
  }

  async fetchTokens(isUsed: (secret: Secret) => boolean): Promise<void> {
    for (const secret of this.program.secrets) {
      const { name, oauth2 } = secret;
      if (!oauth2 || this.#tokens.has(name) || !isUsed(secret)) continue;
      const source = this.vault.tokens.of(clientOf(oauth2, (variable) => findVariable(variable) ?? missing(variable)));
      const cached: string | undefined = source.cached;
      const token = cached ?? (await source.renew().catch((error) => failWithoutToken(name, error)));
      this.#tokens.set(name, { token, source, wasCached: cached !== undefined });
      this.maskInLogs(source.issued);
    }
  }

  /** Gives up the tokens that were not fetched for this very attempt. False where there were none. */
  dropCachedTokens(): boolean {
    const cached = [...this.#tokens].filter(([, { wasCached }]) => wasCached);
    for (const [name, { token, source }] of cached) {
      source.drop(token);
      this.#tokens.delete(name);
    }
    return cached.length > 0;
  }

  /** For values that the step has, and that are as good as secrets. */
  alsoMask(values: readonly string[]): void {
    this.results.give({ values });
    this.maskInLogs(values);
  }

  /** For a key that no data is given. A placeholder such as `EMPTY` could be in a result only by chance, and stays there. */
  maskKey(key = ''): void {
    if (isTelling(key)) this.alsoMask([key]);
    else this.maskInLogs([key]);
  }

  private maskInLogs(values: readonly string[]): void {
    const added = values.filter((value) => value !== '' && !this.#values.includes(value));
    if (added.length === 0) return;
    this.#values.push(...added);
    this.masker = this.vault.masker(this.#values);
  }
}

/** Leaves out the error's fallback: the token endpoint's response must not stand as the step's result. */
function failWithoutToken(name: string, error: unknown): never {
  if (!(error instanceof ActionError)) throw error;
  throw new ActionError({ ...error.failure, code: 'oauth2', message: `no token for ${name}: ${error.message}` });
}
