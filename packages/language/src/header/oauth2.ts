import { OAUTH2 } from '../keys/header.ts';
import type { Secret } from '../program.ts';
import type { Fields } from '../source/fields.ts';

const REFERENCE = /\$\{\s*(?:secrets|env)\.([A-Za-z_]\w*)\s*\}/g;
const VARIABLE = /^[A-Z_][A-Z\d_]*$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const TOKEN_URL = 'an https:// URL without a password, or an http:// one on loopback';

export function isTokenUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  return !username && !password && (protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname)));
}

/** Puts the worker's variables in place of `${secrets.NAME}` and `${env.NAME}`. */
export function fillReferences(text: string, read: (name: string) => string): string {
  return text.replace(REFERENCE, (_, name) => read(name));
}

/** No expression is allowed here, so nothing that a run is given can choose where the client secret goes. */
export function readOauth2(secret: Fields): Secret['oauth2'] {
  const fields = secret.map('oauth2')?.only(OAUTH2);
  if (!fields) return undefined;
  const refuse = (key: string, message: string, hint?: string): undefined =>
    fields.errorAtValue(key, `"${key}" ${message}`, hint);
  const setting = (key: string): string | undefined => {
    const text = fields.text(key);
    if (!text?.replace(REFERENCE, '').includes('${')) return text;
    return refuse(key, `can read only the worker's variables, as \${env.NAME} or \${secrets.NAME}`);
  };

  const [tokenUrl, clientId, scope, audience] = ['tokenUrl', 'clientId', 'scope', 'audience'].map(setting);
  if (tokenUrl && !tokenUrl.includes('${') && !isTokenUrl(tokenUrl)) refuse('tokenUrl', `must be ${TOKEN_URL}`);

  const written = fields.text('clientSecret');
  const [reference] = written?.matchAll(REFERENCE) ?? [];
  const clientSecret = reference && reference[0] === written ? reference[1] : written?.match(VARIABLE)?.[0];
  if (written && !clientSecret) {
    const hint = "write a name such as CLIENT_SECRET, and set its value in the worker's environment";
    refuse('clientSecret', 'must name an environment variable', hint);
  }
  return tokenUrl && clientId && clientSecret ? { tokenUrl, clientId, clientSecret, scope, audience } : undefined;
}
