import { IDENTIFIER, STEP_NAME } from '../keys/job.ts';
import type { Fields } from '../source/fields.ts';

export const WORKFLOW_NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;

export function readStepName(step: Fields): string | undefined {
  const wanted = 'up to 64 letters, digits, spaces, "_", "." and "-", starting with a letter or a digit';
  return step.textThat('name', wanted, (written) => STEP_NAME.test(written));
}

/** Reads a name that must differ from those in `taken`, and adds it to them. */
export function readIdentifier(fields: Fields, key: string, taken: Set<string>): string | undefined {
  const wanted = 'up to 64 letters, digits, "_" and "-", starting with a letter';
  const name = fields.textThat(key, wanted, (written) => IDENTIFIER.test(written));
  if (name === undefined) return undefined;
  if (taken.has(name)) fields.errorAtKey(key, `the ${key} "${name}" is used twice`);
  taken.add(name);
  return name;
}
