// A sign-in is a stored row, and the browser holds only the random secret that finds it.
import { createHmac, randomBytes } from 'node:crypto';
import { type Db, findSignIn, type NewSignIn, recordAudit, removeSignIns, saveSignIn } from '@stepwell/store';
import { v7 } from 'uuid';
import { type Caller, hashToken, identify, identifyByHash } from '../access/callers.ts';
import type { Installation } from '../context.ts';
import { Problem } from '../errors.ts';
import type { Verdict } from './claims.ts';
import { type Company, callerOf } from './people.ts';

const newSecret = (): string => randomBytes(32).toString('base64url');

/** The service's own token may be weak, so its hash is not stored. No guess can be tried on this without the secret. */
const proofOf = (ownToken: string, secret: string): string =>
  createHmac('sha256', secret).update(ownToken).digest('hex');

async function store(
  { engine, workspace }: Installation,
  secret: string,
  signIn: Omit<NewSignIn, 'id' | 'hash'>,
): Promise<string> {
  const id = v7();
  const { name, kind, groups } = signIn;
  await engine.db.transaction().execute(async (db) => {
    await saveSignIn(db, { ...signIn, id, hash: hashToken(secret) }, workspace.settings.signIn.lifetimeMs);
    const details = kind === 'person' ? { id, groups } : { id };
    await recordAudit(db, { actor: name, action: 'sign in', subject: name, details });
  });
  return secret;
}

/** Gives the new sign-in's secret. */
export async function signInByToken(installation: Installation, ownToken: string, token: string): Promise<string> {
  const { name } = await identify(installation.engine.db, ownToken, token);
  const secret = newSecret();
  return hashToken(token) === hashToken(ownToken)
    ? store(installation, secret, { name, kind: 'ownToken', basis: proofOf(ownToken, secret), groups: [] })
    : store(installation, secret, { name, kind: 'token', basis: hashToken(token), groups: [] });
}

/** Gives the new sign-in's secret, or records the verdict's refusal and throws it. */
export async function signInPerson(installation: Installation, { issuer }: Company, verdict: Verdict): Promise<string> {
  const { name } = verdict;
  if ('groups' in verdict) return store(installation, newSecret(), { ...verdict, kind: 'person', basis: issuer });
  const details = { reason: verdict.refusal };
  await recordAudit(installation.engine.db, { actor: name, action: 'refuse sign-in', subject: name, details });
  throw new Problem('token_not_authorized', verdict.refusal);
}

/** The role comes from the token, or from the groups' mapping, as it is now. */
export async function identifySignIn(
  { engine: { db }, workspace }: Installation,
  ownToken: string,
  secret: string,
): Promise<Caller> {
  const { kind, basis, name = '', groups = [] } = (await findSignIn(db, hashToken(secret))) ?? {};
  const { company } = workspace.settings.signIn;
  if (kind === 'token') return identifyByHash(db, ownToken, basis as string);
  if (kind === 'ownToken' && basis === proofOf(ownToken, secret)) return identify(db, ownToken, ownToken);
  const person = kind === 'person' && company && basis === company.issuer && callerOf(company, name, groups);
  if (!person) throw new Problem('token_invalid', 'This sign-in has ended. Sign in again.');
  return person;
}

export async function signOut(db: Db, secret: string): Promise<void> {
  await removeSignIns(db, 'hash', hashToken(secret));
}
