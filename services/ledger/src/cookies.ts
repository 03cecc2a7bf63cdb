import type { FastifyReply, FastifyRequest } from 'fastify';

/** A cookie that no script can read. Its value is base64url, so it needs no escaping. */
export class Cookie {
  readonly #name: string;
  readonly #flags: string;

  /** Over https the name has a prefix, with which browsers let no other host of the domain set it. */
  constructor(publicUrl: string, name: string, sameSite: 'Strict' | 'Lax') {
    const isSecure = publicUrl.startsWith('https:');
    this.#name = `${isSecure ? '__Host-' : ''}${name}`;
    this.#flags = `Path=/; HttpOnly; SameSite=${sameSite}${isSecure ? '; Secure' : ''}`;
  }

  read({ headers }: FastifyRequest): string | undefined {
    return new RegExp(`(?:^|; )${this.#name}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1];
  }

  set(reply: FastifyReply, value: string, lifetimeMs: number): void {
    reply.header('set-cookie', `${this.#name}=${value}; Max-Age=${Math.ceil(lifetimeMs / 1000)}; ${this.#flags}`);
  }

  clear(reply: FastifyReply): void {
    this.set(reply, '', 0);
  }
}

export const pack = (text: string): string => Buffer.from(text).toString('base64url');
export const unpack = (value = ''): string => Buffer.from(value, 'base64url').toString();

/** Holds the secret of a sign-in. */
export const signInCookie = (publicUrl: string): Cookie => new Cookie(publicUrl, 'stepwell_sign_in', 'Strict');

/** Carries the reason for a failed sign-in to the page. In the address, anyone could put their words on that page. */
export const refusalCookie = (publicUrl: string): Cookie => new Cookie(publicUrl, 'stepwell_refusal', 'Strict');
