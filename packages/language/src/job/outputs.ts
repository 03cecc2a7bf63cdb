import { suggest } from '@stepwell/expressions';
import { IDENTIFIER, OUTPUT } from '../keys/job.ts';
import { Fields } from '../source/fields.ts';
import { readIdentifier } from './names.ts';

/** One key of the run's output, which a step writes to `$DEPLITE_OUTPUT`. */
export interface Output {
  readonly name: string;
  readonly type: 'string' | 'number' | 'boolean';
  readonly stepId: string;
  readonly key: string;
}

export function readOutputs(root: Fields, stepIds: readonly string[]): Output[] {
  const names = new Set<string>();
  return (root.list('outputs') ?? []).map((node) => {
    const fields = new Fields(root.diagnostics, node, 'an output');
    fields.only(OUTPUT);
    const from = fields.parsed('from', "a step's id and a key, such as build.version", (written) => {
      const parts = written.split('.');
      return parts.length === 2 && parts.every((part) => IDENTIFIER.test(part)) ? parts : undefined;
    });
    const [stepId = '', key = ''] = from ?? [];
    if (from && !stepIds.includes(stepId)) {
      fields.errorAtKey('from', `no step has the id "${stepId}"`, suggest(stepId, stepIds));
    }
    const type = OUTPUT.read(fields, 'type') ?? 'string';
    return { name: readIdentifier(fields, 'name', names) ?? '', type, stepId, key };
  });
}
