export { isComplete, judge, type Verdict } from './claims.ts';
export type { Company } from './people.ts';
export { identifySignIn, signInByToken, signInPerson, signOut } from './sign-ins.ts';
