import type { SendHttp } from '../http/actions.ts';
import { type Client, requestToken } from './oauth2.ts';

const RENEW_EARLY_MS = 60_000;
/** How many of a client's tokens stay masked. Each one makes masking slower. */
const REMEMBERED = 32;

/** One client's tokens, which live only in this process's memory. */
export class TokenSource {
  /** The newest last. */
  readonly issued: string[] = [];
  #current?: { readonly token: string; readonly renewAt: number };
  #request?: Promise<string>;
  #usesBody = false;

  constructor(
    private readonly send: SendHttp,
    private readonly client: Client,
  ) {}

  get cached(): string | undefined {
    return this.#current && Date.now() < this.#current.renewAt ? this.#current.token : undefined;
  }

  /** Callers that overlap share one request. */
  renew(): Promise<string> {
    this.#request ??= this.#fetch().finally(() => {
      this.#request = undefined;
    });
    return this.#request;
  }

  /** Leaves a newer token alone, so that many steps that were refused together renew once. */
  drop(token: string): void {
    if (this.#current?.token === token) this.#current = undefined;
  }

  async #fetch(): Promise<string> {
    const askedAt = Date.now();
    const { token, lifetimeMs, usesBody } = await requestToken(this.send, this.client, this.#usesBody);
    this.#usesBody = usesBody;
    this.#current = { token, renewAt: askedAt + lifetimeMs - Math.min(RENEW_EARLY_MS, lifetimeMs / 2) };
    if (this.issued.push(token) > REMEMBERED) this.issued.shift();
    return token;
  }
}

export class Tokens {
  readonly #sources = new Map<string, TokenSource>();

  constructor(private readonly send: SendHttp) {}

  of(client: Client): TokenSource {
    const key = JSON.stringify(client);
    const source = this.#sources.get(key) ?? new TokenSource(this.send, client);
    this.#sources.set(key, source);
    return source;
  }
}
