import fs from 'node:fs';
import path from 'node:path';
import { checkLimit } from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { isFile } from '../paths.ts';

export interface Skill {
  readonly name: string;
  readonly text: string;
}

/** The item of `kref://space/item.kind?r=2`, or the reference itself. */
function nameOf(reference: string): string {
  if (!reference.startsWith('kref://')) return reference;
  return path.posix.parse(reference.split('?', 1)[0] ?? '').name;
}

/** The texts of those skills that the workspace has. A name is one segment, so it cannot lead out of `skills`. */
export function readSkills(references: readonly string[], workspace: string, context: ActionContext): Skill[] {
  let bytes = 0;
  return [...new Set(references.map(nameOf))].flatMap((name) => {
    const isName = /^(?!\.)[^/\\\p{Cc}]+$/u.test(name);
    const file = (isName ? [`${name}.md`, `${name}/SKILL.md`] : [])
      .map((relative) => path.join(workspace, 'skills', relative))
      .find((one) => isFile(one));
    if (!file) {
      const reason = isName ? `the workspace has no skills/${name}.md or skills/${name}/SKILL.md` : 'it is not a name';
      context.log(`the skill "${name}" is left out: ${reason}`, 'warn');
      return [];
    }
    bytes += fs.statSync(file).size;
    checkLimit(context.limits, 'valueBytes', bytes, "the text of the step's skills");
    return [{ name, text: fs.readFileSync(file, 'utf8').trim() }];
  });
}
