// Where the caller has which role. It only decides what is offered: the service checks every request.
import { ROLES, type Role } from '@stepwell/contract/vocabulary';
import type { Output } from '@stepwell/sdk/client';

type Grant = Output<'tokens.me'>['grants'][number];

const TOKENS = /\*+|\[(!?)(\][^\]]*|[^\]]+)\]|./gsu;
const RANGES = /(.)-(.)|./gsu;

const codeOf = (letter: string): number => Number(letter.codePointAt(0));

function fits([token, not, set]: RegExpMatchArray, letter: string): boolean {
  if (set === undefined) return token === '?' || token === letter;
  const isInSet = [...set.matchAll(RANGES)].some(
    ([one, low = one, high = one]) => codeOf(low) <= codeOf(letter) && codeOf(letter) <= codeOf(high),
  );
  return isInSet !== Boolean(not);
}

/** Agrees with the service's `readGlob`, whose regular expression a browser would backtrack on. */
function matches(glob: string, name: string): boolean {
  const letters = [...name];
  // For each length, whether the glob so far matches that much of the name.
  let reached = [true, ...letters.map(() => false)];
  for (const token of glob.matchAll(TOKENS)) {
    const shortest = reached.indexOf(true);
    if (shortest < 0) return false;
    reached = token[0].startsWith('*')
      ? reached.map((_, length) => length >= shortest)
      : [false, ...letters.map((letter, at) => reached[at] === true && fits(token, letter))];
  }
  return reached.at(-1) === true;
}

/** What belongs to no workflow needs a grant without a limit, and so does a script's run. */
export function allows(grants: readonly Grant[], role: Role, workflow?: string): boolean {
  const isNamed = workflow !== undefined && !workflow.startsWith('script:');
  return grants
    .filter((grant) => ROLES.indexOf(grant.role) >= ROLES.indexOf(role))
    .some(({ workflows }) => !workflows || (isNamed && workflows.some((glob) => matches(glob, workflow))));
}

/** One grant for each role, strongest first, without what a stronger one repeats. */
export function byRole(grants: readonly Grant[]): Grant[] {
  const [merged, seen] = [[] as Grant[], new Set<string>()];
  for (const role of ROLES.toReversed()) {
    const own = grants.filter((grant) => grant.role === role);
    if (own.some(({ workflows }) => !workflows)) return [...merged, { role, workflows: null }];
    const workflows = [...new Set(own.flatMap((grant) => grant.workflows ?? []))].filter((glob) => !seen.has(glob));
    for (const glob of workflows) seen.add(glob);
    if (workflows.length > 0) merged.push({ role, workflows });
  }
  return merged;
}
