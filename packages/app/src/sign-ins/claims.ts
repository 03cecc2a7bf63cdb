// Reads a person from what the provider says of them.
import { isPrintable } from '@stepwell/language';
import { type Company, callerOf, personNamed } from './people.ts';

/** With `user:` before it, a name is still one that the API takes. */
const MAX_NAME_LENGTH = 195;

export interface Claims {
  readonly sub: string;
  readonly [claim: string]: unknown;
}

export type Verdict = { readonly name: string } & ({ readonly groups: string[] } | { readonly refusal: string });

const isName = (value: unknown): value is string => typeof value === 'string' && value !== '' && isPrintable(value);

const hasName = ({ nameClaim }: Company, claims: Claims): boolean =>
  claims[nameClaim] !== undefined && (nameClaim !== 'email' || claims.email_verified !== undefined);

/** Whether these claims are enough to judge by. */
export const isComplete = (company: Company, claims: Claims): boolean =>
  hasName(company, claims) && claims[company.groupsClaim] !== undefined;

/** `ofToken` are the ID token's claims, and `asked` those of the UserInfo endpoint, which fill its gaps. */
export function judge(company: Company, ofToken: Claims, asked: Claims = ofToken): Verdict {
  const { nameClaim, groupsClaim } = company;
  // An address and the word that it is verified must come from the same answer.
  const naming = hasName(company, ofToken) || asked[nameClaim] === undefined ? ofToken : asked;
  const given = naming[nameClaim];
  // Until the name can be trusted, a refusal is recorded under the provider's own id of the account.
  const account = `account:${JSON.stringify(ofToken.sub).slice(1, -1).slice(0, MAX_NAME_LENGTH).toWellFormed()}`;
  if (!isName(given) || given.length > MAX_NAME_LENGTH) {
    const refusal = `The provider gave no "${nameClaim}" claim of 1 to ${MAX_NAME_LENGTH} printable characters to name you by. An admin should check signIn.nameClaim and signIn.scopes.`;
    return { name: account, refusal };
  }
  // Some providers send this flag as text.
  if (nameClaim === 'email' && naming.email_verified !== true && naming.email_verified !== 'true') {
    const refusal = `The provider does not say that ${given} is verified. Verify the address there, or have an admin choose another signIn.nameClaim.`;
    return { name: account, refusal };
  }

  const name = personNamed(given);
  const listed = ofToken[groupsClaim] ?? asked[groupsClaim];
  if (typeof listed !== 'string' && !Array.isArray(listed)) {
    const refusal = `The provider gave no list of groups for ${given} in the claim "${groupsClaim}". An admin should have it send one, or check signIn.groupsClaim and signIn.scopes.`;
    return { name, refusal };
  }
  const groups = [...new Set([listed].flat().filter(isName))];
  if (callerOf(company, name, groups)) return { name, groups };
  const theirs = groups.length > 0 ? `Your groups are ${groups.join(', ')}.` : 'You are in no group at all.';
  return { name, refusal: `${given} is in no group that may use Stepwell. Ask an admin for access. ${theirs}` };
}
