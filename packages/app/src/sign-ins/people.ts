// What a person is called, and what their groups let them do.
import { ROLES } from '@stepwell/contract';
import type { Settings } from '@stepwell/workspace';
import type { Caller } from '../access/callers.ts';

export type Company = NonNullable<Settings['signIn']['company']>;

/** No token's name has a colon, so a token can pass for neither of these. */
export const PERSON = 'user:';
export const GROUP = 'group:';

/** An address is the same in any case. Only ASCII is folded, because "K", the sign for kelvin, would become another's "k". */
export function personNamed(name: string): string {
  return PERSON + (name.includes('@') ? name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : name);
}

/** Undefined where none of the groups gives a role. */
export function callerOf(company: Company, name: string, groups: readonly string[]): Caller | undefined {
  const grants = groups.flatMap((group) => company.groups.get(group) ?? []);
  const role = ROLES.findLast((one) => grants.some((grant) => grant.role === one));
  if (!role) return undefined;
  const isUnlimited = grants.some((grant) => grant.role === role && !grant.workflows);
  return { name, role, grants: isUnlimited ? undefined : grants, groups };
}
