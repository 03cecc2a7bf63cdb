import { suggest } from '@stepwell/expressions';
import type { Jump } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import type { Site } from './context.ts';

/** Resolves `next`, from the step's own list outwards. A step wins over the keyword of the same name. */
export function readJump(site: Site, step: Fields): Jump | undefined {
  const name = step.text('next');
  if (name === undefined) return undefined;
  const refuse = (message: string, hint?: string): undefined => step.errorAtValue('next', message, hint);

  const lists = [];
  let isOutsideBranch = false;
  let isBeyondReach = false;
  for (let targets = site.targets; targets; targets = targets.outer) {
    const path = targets.paths.get(name);
    if (path !== undefined && !isOutsideBranch) return { kind: 'step', path };
    isBeyondReach ||= path !== undefined;
    isOutsideBranch ||= targets.isBranch === true;
    lists.push(targets.paths);
  }

  if (name === 'end' || (name === 'continue' && site.repeats) || (name === 'break' && site.repeats === 'loop')) {
    return { kind: name };
  }
  if (isBeyondReach) return refuse(`"next" cannot leave a parallel branch to reach "${name}"`);
  if (name === 'break' && site.repeats) {
    return refuse('"next: break" cannot stop the other items of a fan-out', '"next: continue" ends this item');
  }
  if (name === 'break' || name === 'continue') return refuse(`"next: ${name}" is not inside a loop`);
  const names = lists.flatMap((paths) => [...paths.keys()]);
  return refuse(`there is no step "${name}" in this list or one around it`, suggest(name, [...names, 'end']));
}
