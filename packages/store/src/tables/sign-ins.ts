import { defaulted, oneOf, type Row, text, textArray, timestamp, uuid } from './columns.ts';

const SIGN_IN = {
  /** Later ones are greater. */
  id: uuid,
  /** Of the cookie's value. */
  hash: text,
  /** The caller's. */
  name: text,
  kind: oneOf(['person', 'token', 'ownToken']),
  /** What must still hold, by kind: the provider's issuer, a stored token's hash, or a proof of the service's own token. */
  basis: text,
  /** All that the provider named, whether or not they give a role. */
  groups: textArray,
  created_at: defaulted(timestamp),
  expires_at: timestamp,
};
export type SignInRow = Row<typeof SIGN_IN>;

export const SIGN_IN_TABLES = { sign_ins: SIGN_IN };
